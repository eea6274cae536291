#!/usr/bin/env bash
# runnel view serves the lab and the scene's input files on loopback only, and the scene only under
# the token in the URL that it prints.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

mkdir -p lab/inner work/tables bin
echo "the lab" >lab/index.html
echo "code" >lab/lab.js
echo "private" | tee lab/inner/deep.js lab/.hidden.js lab/notes.md secret.txt work/other.csv >/dev/null
printf '0,1\n5,1.2\n' >"work/tables/the \"tide\".csv"
cat >work/bay.yaml <<END
model: shallow
domain: {size: [8, 8], cells: [8, 8]}
boundary: {x_min: {type: level, value: {table: 'tables/the "tide".csv'}}}
solids: [{name: $PWD/secret, shape: circle, center: [4, 4], radius: 1}]
END
cp secret.txt secret
printf '#!/bin/sh\necho "$@" >%s/opened.txt\n' "$PWD" | tee bin/xdg-open >bin/open
chmod +x bin/*
PATH="$PWD/bin:$PATH"

assert_exit 2 "make web" env RUNNEL_LAB=nowhere runnel view
export RUNNEL_LAB=$PWD/lab
assert_exit 2 'did you mean "harbour"' runnel view harbor
assert_exit 2 "1 to 65535" runnel view --port 70000

# start_server ARGUMENTS...
start_server() {
    rm -f stdout_pipe && mkfifo stdout_pipe
    runnel view "$@" >stdout_pipe 2>server.txt &
    server=$!
    trap 'kill $server 2>/dev/null; rm -rf "$scratch"' EXIT
    if ! read -r address <stdout_pipe; then
        ! grep -q libmicrohttpd server.txt || skip "no libmicrohttpd"
        fail "$(cat server.txt)"
    fi
    port=${address#http://127.0.0.1:} && port=${port%%/*}
    root=${address#http://127.0.0.1:"$port"} && root=${root%/*}
}

# send_request PATH [HOST [METHOD]]: requests PATH under $root and prints the status. The response
# is left in reply.txt, and its body in body.txt.
send_request() {
    exec 3<>"/dev/tcp/127.0.0.1/$port"
    printf '%s %s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n' "${3:-GET}" "$root$1" "${2:-127.0.0.1:$port}" >&3
    cat <&3 >reply.txt
    exec 3<&-
    sed '1,/^\r$/d' reply.txt >body.txt
    head -1 reply.txt | cut -d' ' -f2
}

start_server work/bay.yaml
[[ $address =~ ^http://127.0.0.1:$port/[0-9a-f]{32}/\?view$ ]] || fail "$address has no token"
first_root=$root
for wrong_root in "" "${root%?}" "${root%?}x" "${root}0" /00000000000000000000000000000000; do
    for resource in text about 0; do assert_equal "$(root=$wrong_root send_request "/scene/$resource")" 404; done
done
assert_equal "$(send_request '/?view') $(cat body.txt)" "200 the lab"
assert_equal "$(send_request /lab.js "localhost:$port")" 200
grep -q "^Content-Type: text/javascript" reply.txt
assert_equal "$(send_request /scene/text)" 200 && cmp body.txt work/bay.yaml
assert_equal "$(send_request /scene/about) $(cat body.txt)" '200 {"name": "bay.yaml", "files": ["tables/the \u0022tide\u0022.csv"]}'
assert_equal "$(send_request /scene/0)" 200 && cmp body.txt work/tables/*.csv

for path in /scene/1 /scene/-1 /scene/ /scene/other.csv /scene/../secret.txt /../secret.txt /%2e%2e/secret.txt \
    /..%2fsecret.txt "/$PWD/secret.txt" /inner/deep.js /inner /.hidden.js /notes.md /lab.js%00.html; do
    assert_equal "$path $(send_request "$path")" "$path 404"
done
assert_equal "$(send_request /scene/text "elsewhere.example:$port")" 403
assert_equal "$(send_request /scene/text "localhost.example:$port")" 403
assert_equal "$(send_request / "localhost:$port" POST)" 405
[ ! -e /proc/net/tcp ] || grep -q " 0100007F:$(printf %04X "$port") 00000000:0000 0A" /proc/net/tcp
assert_exit 2 "cannot listen on port $port" runnel view --port "$port"

# An edit shows on the next load, and a file that the scene no longer names is no longer served.
sed -i.old /boundary/d work/bay.yaml
assert_equal "$(send_request /scene/about) $(cat body.txt)" '200 {"name": "bay.yaml", "files": []}'
assert_equal "$(send_request /scene/0)" 404
until [ -s opened.txt ]; do sleep 0.05; done
assert_equal "$(cat opened.txt)" "$address"
kill "$server" && wait "$server"

rm opened.txt
start_server harbour --no-open
assert_equal "$(root=$first_root send_request /scene/text)" 404
assert_equal "$(send_request /scene/text)" 200 && cmp body.txt "$SOURCE/scenes/harbour.yaml"
kill "$server" && wait "$server"

start_server --no-open
assert_equal "$(send_request /) $(send_request /scene/text)" "200 404"
[ ! -e opened.txt ]
! ldd "$BUILD/runnel" | grep microhttpd || fail "every command loads the server"

#!/usr/bin/env bash
# Runs the fenced blocks of each docs/tutorial-*.md in order, in an empty directory:
#   yaml  writes the file that its first line names ("# NAME.yaml"), or appends to it ("..., continued");
#   sh    is executed;
#   text  lists lines that the preceding sh block must have printed, ignoring the amount of spacing.
# The title of an image names the output file that it shows, which must exist.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

run_block() {
    local language=$1 block=$2 line
    case $language in
    yaml)
        [[ $block =~ ^#\ ([a-z_-]+\.yaml)(,\ continued)? ]] || fail "a yaml block names no file: $block"
        [ -n "${BASH_REMATCH[2]}" ] || : >"${BASH_REMATCH[1]}"
        printf '%s' "$block" >>"${BASH_REMATCH[1]}"
        ;;
    sh) bash -e -o pipefail -c "$block" </dev/null | tr -s ' ' >output.txt || fail "this block failed: $block" ;;
    text)
        while read -r line; do
            grep -qF -- "$line" output.txt || fail "expected \"$line\" in: $(cat output.txt)"
        done < <(printf '%s' "$block" | tr -s ' ')
        ;;
    esac
}

run_tutorial() {
    local page=$1 language='' block='' line image_count=0
    local image_pattern='\]\((images/[^ ]+) "([^"]+)"\)'
    while IFS= read -r line; do
        if [[ $line == '```'* ]]; then
            run_block "$language" "$block"
            language=${line#'```'} block=''
        elif [[ $line =~ $image_pattern ]]; then
            [ -s "$SOURCE/docs/${BASH_REMATCH[1]}" ] || fail "docs/${BASH_REMATCH[1]} is missing"
            [ -s "${BASH_REMATCH[2]}" ] || fail "the commands did not write ${BASH_REMATCH[2]}"
            image_count=$((image_count + 1))
        else
            block+=$line$'\n'
        fi
    done <"$page"
    [ "$image_count" -gt 0 ] || fail "$page has no image whose title names an output file"
}

for page in "$SOURCE"/docs/tutorial-*.md; do
    echo "$page"
    cd "$(mktemp -d -p "$scratch")"
    run_tutorial "$page"
done

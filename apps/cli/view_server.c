// The HTTP server of runnel view, on libmicrohttpd.
#include "view.h"

#ifdef RN_MICROHTTPD_NAME

#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define FUNCTIONS(X)                                                                               \
    X(start_daemon)                                                                                \
    X(stop_daemon)                                                                                 \
    X(lookup_connection_value)                                                                     \
    X(create_response_from_buffer)                                                                 \
    X(create_response_from_fd64)                                                                   \
    X(add_response_header)                                                                         \
    X(queue_response)                                                                              \
    X(destroy_response)

// The library's functions, which are resolved at run time.
static struct {
#define DECLARE(name) typeof(MHD_##name) *(name);
    FUNCTIONS(DECLARE)
} mhd;

static struct MHD_Daemon *http_daemon;

// Prevents DNS rebinding: another site can resolve its own name to 127.0.0.1, but its requests then
// carry that name in Host. Any port is accepted, for tunnels.
static bool is_loopback(const char *host) {
    const size_t length = host ? strcspn(host, ":") : 0;
    return length == strlen("localhost") &&
           (strncasecmp(host, "localhost", length) == 0 || strncmp(host, "127.0.0.1", length) == 0);
}

// libmicrohttpd truncates a path at an encoded NUL, and the lab's file names need no decoding.
static size_t skip_unescaping(void *, struct MHD_Connection *, char *text) {
    return strlen(text);
}

static enum MHD_Result handle_request(void *site, struct MHD_Connection *connection,
                                      const char *path, const char *method, const char *,
                                      const char *, size_t *, void **) {
    Response response = {MHD_HTTP_FORBIDDEN, .descriptor = -1};
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        response.status = MHD_HTTP_METHOD_NOT_ALLOWED;
    else if (is_loopback(mhd.lookup_connection_value(connection, MHD_HEADER_KIND, "Host")))
        response = route_request(site, path);

    struct MHD_Response *http_response =
        response.descriptor >= 0
            ? mhd.create_response_from_fd64(response.size, response.descriptor)
            : mhd.create_response_from_buffer(response.size, response.text, MHD_RESPMEM_MUST_FREE);
    if (!http_response)
        return MHD_NO;
    const char *const headers[][2] = {
        {"Content-Type", response.content_type ? response.content_type : "text/plain"},
        {"Allow", "GET, HEAD"},
        {"Cache-Control", "no-store"},
        {"Referrer-Policy", "no-referrer"}, // the URL contains the token
        {"X-Content-Type-Options", "nosniff"},
        {"Cross-Origin-Resource-Policy", "same-origin"}};
    for (int index = 0; index < COUNT(headers); index++)
        mhd.add_response_header(http_response, headers[index][0], headers[index][1]);
    const enum MHD_Result result = mhd.queue_response(connection, response.status, http_response);
    mhd.destroy_response(http_response);
    return result;
}

// Returns the socket, or -1 with errno set.
static int listen_on_loopback(int *port) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)*port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0)
        return -1;
    fcntl(listener, F_SETFD, FD_CLOEXEC);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, size) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
        close(listener);
        return -1;
    }
    *port = ntohs(address.sin_port);
    return listener;
}

RnStatus start_server(Site *site, int *port) {
    RnContext *context = site->context;
    void *library = dlopen(RN_MICROHTTPD_NAME, RTLD_NOW);
    if (!library)
        return FAIL(context, RN_INVALID, "runnel view needs libmicrohttpd: %s", dlerror());
#define RESOLVE(name) mhd.name = dlsym(library, "MHD_" #name);
    FUNCTIONS(RESOLVE)

    const int listener = listen_on_loopback(port);
    if (listener < 0)
        return FAIL(context, RN_INVALID, "cannot listen on port %d: %s", *port, strerror(errno));
    http_daemon =
        mhd.start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, 0, nullptr, nullptr, handle_request, site,
                         MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_TIMEOUT, 60u,
                         MHD_OPTION_UNESCAPE_CALLBACK, skip_unescaping, nullptr, MHD_OPTION_END);
    return http_daemon ? RN_OK : FAIL(context, RN_NO_MEMORY, "libmicrohttpd did not start");
}

void stop_server(void) {
    mhd.stop_daemon(http_daemon);
}

#else

RnStatus start_server(Site *site, int *) {
    return FAIL(site->context, RN_INVALID,
                "runnel view needs libmicrohttpd, which this build did not find; run `make setup` "
                "and `make`");
}

void stop_server(void) {}

#endif

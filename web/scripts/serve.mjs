// A static file server for the browser tests: the lab at /, the package at /package/, and this
// directory's parent, which has the examples, at /web/.
import fs from "node:fs";
import http from "node:http";
import path from "node:path";

const ROOT_DIRECTORY = path.join(import.meta.dirname, "../..");
const SITE_DIRECTORY = path.join(ROOT_DIRECTORY, "build/web");
const PACKAGE_DIRECTORY = path.join(ROOT_DIRECTORY, "web/package/dist");
const CONTENT_TYPES = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

function handleRequest(request, response) {
  const { pathname } = new URL(request.url, "http://localhost");
  if (pathname === "/package/") {
    response.writeHead(200, { "content-type": "text/html" });
    return response.end('<!doctype html><title>Runnel</title><link rel="icon" href="data:,">');
  }
  const directory = pathname.startsWith("/package/") ? PACKAGE_DIRECTORY : SITE_DIRECTORY;
  const file = pathname.startsWith("/web/")
    ? path.join(ROOT_DIRECTORY, pathname)
    : path.join(directory, pathname.endsWith("/") ? "index.html" : path.basename(pathname));
  fs.readFile(file, (error, bytes) => {
    response.writeHead(error ? 404 : 200, {
      "content-type": CONTENT_TYPES[path.extname(file)] ?? "text/plain",
    });
    response.end(bytes);
  });
}

export default async function startServer() {
  const server = http.createServer(handleRequest);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  process.env.RUNNEL_TEST_URL = `http://127.0.0.1:${server.address().port}/`;
  return () => void server.close();
}

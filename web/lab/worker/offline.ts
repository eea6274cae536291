// The service worker caches the site for offline use. Its strategy is network-first, so the cache
// never hides a new version.
declare const self: ServiceWorkerGlobalScope;
declare const SITE: { files: string[]; version: string }; // defined by build.mjs

const CACHE_PREFIX = `runnel-lab ${self.registration.scope} `;
const CACHE_NAME = CACHE_PREFIX + SITE.version;
const CACHED_URLS = SITE.files.map((file) => new URL(file, self.registration.scope).href);

async function populateCache(): Promise<void> {
  const cache = await caches.open(CACHE_NAME);
  await cache.addAll(CACHED_URLS.map((url) => new Request(url, { cache: "no-cache" })));
  await self.skipWaiting();
}

async function deleteOldCaches(): Promise<void> {
  for (const name of await caches.keys())
    if (name.startsWith(CACHE_PREFIX) && name !== CACHE_NAME) await caches.delete(name);
  await self.clients.claim();
}

async function getCachedResponse(url: string): Promise<Response> {
  return (await caches.match(url, { cacheName: CACHE_NAME })) ?? Response.error();
}

self.addEventListener("install", (event) => {
  event.waitUntil(populateCache());
});
self.addEventListener("activate", (event) => {
  event.waitUntil(deleteOldCaches());
});
self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  const url = origin + pathname.replace(/\/index\.html$/, "/");
  if (CACHED_URLS.includes(url))
    event.respondWith(fetch(event.request).catch(() => getCachedResponse(url)));
});

export {};

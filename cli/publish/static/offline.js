// The service worker. `odds publish` puts SITE, the list of one edition's files, above this.
//
// A page comes from the host whenever that answers, and it names its own scripts and engine by their content. So
// prose and rules are always of one edition. The engine's packs are stored by the worker that downloads them.

const ROOT = self.registration.scope;
const PREFIX = `odds ${ROOT} `;
const [EDITION, ENGINE] = [PREFIX + SITE.edition, `${PREFIX}engine`];
const PATIENCE = 4000;

const whole = (files) => files.map((file) => new URL(file, ROOT).href);
const [PAGES, FILES] = [whole(SITE.pages), whole(SITE.files)];

async function install() {
  const responses = await Promise.all([...PAGES, ...FILES].map(async (url) => {
    const response = await fetch(url, { cache: PAGES.includes(url) ? "reload" : "default" });
    const text = await response.text();
    if (!response.ok || (PAGES.includes(url) && !text.includes(SITE.edition))) throw new Error(`${url} is not of this edition`);
    return [url, new Response(text, { headers: { "Content-Type": response.headers.get("Content-Type") } })];
  }));
  const cache = await caches.open(EDITION);
  await Promise.all(responses.map(([url, response]) => cache.put(url, response)));
  await self.skipWaiting();
}

async function activate() {
  for (const name of await caches.keys()) {
    if (name.startsWith(PREFIX) && name !== EDITION && name !== ENGINE) await caches.delete(name);
  }
  const engine = await caches.open(ENGINE);
  for (const request of await engine.keys()) {
    if (!whole(SITE.engine).includes(request.url)) await engine.delete(request);
  }
  await self.clients.claim();
}

const stored = (url) => caches.match(url, { cacheName: EDITION });

// One host needs `index.html` spelt out, and another redirects to the address without it. A redirect passed on from
// here would lose the inputs, so it is followed.
async function page(url) {
  const fresh = fetch(url, { cache: "no-store" }).then((found) => (found.redirected ? new Response(found.body, found) : found));
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE));
  const response = await Promise.race([fresh.catch(() => null), late]);
  return response && response.status < 500 ? response : ((await stored(url)) ?? fresh);
}

addEventListener("install", (event) => event.waitUntil(install()));
addEventListener("activate", (event) => event.waitUntil(activate()));

addEventListener("fetch", (event) => {
  const { origin, pathname, search } = new URL(event.request.url);
  const url = origin + pathname;
  const known = PAGES.find((file) => [url, `${url}index.html`].includes(file));
  if (FILES.includes(url)) event.respondWith(stored(url).then((response) => response ?? fetch(event.request)));
  else if (known) event.respondWith(page(known));
  else if (PAGES.includes(`${url}/index.html`)) event.respondWith(Response.redirect(`${url}/${search}`));
});

// Stands inside `404.html`. It finds the top of the site by the list of its files, and goes on to the page that was
// meant if that differs only in letter case or by `index.html`.
"use strict";

document.body.style.cssText = "max-width: 40rem; margin: 3rem auto; padding: 0 1rem; font: 1rem/1.45 system-ui, sans-serif";
(async () => {
  const parts = location.pathname.split("/");
  for (let depth = parts.length; depth > 0; depth -= 1) {
    const root = `${location.origin}${parts.slice(0, depth).join("/")}/`;
    const site = await fetch(`${root}-/published.json`).then((response) => response.json()).catch(() => null);
    if (!site?.files) continue;
    const link = Object.assign(document.querySelector("a"), { href: `${root}index.html` });
    link.parentElement.hidden = false;
    const asked = parts.slice(depth).filter((part) => part && part !== "index.html");
    const file = [...asked.map((part) => decodeURIComponent(part).toLowerCase()), "index.html"].join("/");
    const meant = new URL(root + file.split("/").map(encodeURIComponent).join("/"));
    if (site.files.includes(file) && meant.pathname !== location.pathname) location.replace(meant.href + location.search + location.hash);
    return;
  }
})();

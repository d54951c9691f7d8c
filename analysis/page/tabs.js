"use strict";

// Without JavaScript every section stays visible, and the tabs are plain links.
function showTab() {
  const sections = [...document.querySelectorAll("section")];
  const current = document.getElementById(location.hash.slice(1))?.closest("section") ?? sections[0];
  for (const section of sections) section.hidden = section !== current;
  for (const link of document.querySelectorAll("nav a")) {
    if (link.hash === `#${current.id}`) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
}

addEventListener("hashchange", showTab);
showTab();

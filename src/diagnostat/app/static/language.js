"use strict";
// Switching language keeps what was entered, chosen files included, without storing any of it.

function carryOver(from, to) {
  const byName = (root) => {
    const found = new Map();
    for (const each of all("main :is(input, select, textarea)[name]:not([type=hidden])", root)) {
      const key = `${each.name} ${each.type}`;
      if (!found.has(key)) found.set(key, []);
      found.get(key).push(each);
    }
    return found;
  };
  const fresh = byName(to);
  for (const [key, controls] of byName(from)) {
    controls.forEach((old, place) => {
      const control = fresh.get(key)?.[place];
      // Unless it was chosen, the report's language follows the page's.
      if (!control || (old.name === "lang" && !old.dataset.chosen)) return;
      if (old.name === "lang") control.dataset.chosen = "yes";
      if (old.type === "file") control.files = old.files;
      else if (["checkbox", "radio"].includes(old.type)) {
        control.checked = old.disabled ? old.defaultChecked : old.checked;
      } else if (old.tagName !== "SELECT") control.value = old.value;
      else if (control.options[old.selectedIndex]?.value === old.value) {
        control.selectedIndex = old.selectedIndex;
      } else control.add(new Option(old.value, old.value, false, true)); // the script had added it
    });
  }
  const folds = all("main details", to);
  all("main details", from).forEach((old, place) => folds[place]?.toggleAttribute("open", old.open));
}

// A frame that is moved loads again, which would empty the calculator. So all around it changes.
function keepFrame(page) {
  const place = all(".tabs [target=report]").findIndex((tab) => tab.matches("[aria-current]"));
  const tabs = all(".tabs [target=report]", page);
  tabs[0].removeAttribute("aria-current");
  tabs[place].setAttribute("aria-current", "page");
  one("#own-tab", page).href = tabs[place].getAttribute("href");
  for (const part of [".skip", "header", "main > aside", ".tabs", "#busy"]) one(part).replaceWith(one(part, page));
  Object.assign(document.body.dataset, page.body.dataset);
}

function setUpLanguage(link) {
  one("#lang")?.addEventListener("change", (event) => (event.target.dataset.chosen = "yes"));
  if (!one("iframe, main form :is(input, select, textarea)[name]") || one(".drop")) return;
  link.addEventListener("click", async (event) => {
    event.preventDefault();
    const response = await fetch(link.href).catch(() => null);
    if (!response?.ok) return location.assign(link.href);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const old = document.body;
    // Columns are sent by position, so entries only fit the table that they were made for.
    const stamp = (root) => all("main [type=hidden]", root).map((each) => each.value).join();
    const isSame = stamp(old) === stamp(page);
    if (one("iframe") && one("iframe", page)) keepFrame(page);
    else {
      document.body = document.adoptNode(page.body);
      if (isSame) carryOver(old, document.body);
    }
    document.documentElement.lang = page.documentElement.lang;
    document.title = page.title;
    setUpPage();
    history.replaceState(null, "", response.url);
    forgetToken();
    one("#language").focus();
  });
}

"use strict";
// Small conveniences on top of pages that the server renders. All words come from the page.

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function warn(text) {
  Object.assign(one("#alert"), { textContent: text, hidden: false }).scrollIntoView();
}

// The cookie is set, so the token need not stay in the address bar.
function forgetToken() {
  const address = new URL(location);
  for (const key of ["token", "language"]) address.searchParams.delete(key);
  history.replaceState(null, "", address);
}

function whyNotToSend(form) {
  const files = all("input[type=file]", form).flatMap((input) => [...input.files]);
  const { largest, tooLarge } = document.body.dataset;
  if (files.reduce((sum, file) => sum + file.size, 0) > Number(largest)) return tooLarge;
  const chooser = one("[data-model-chooser]", form);
  if (chooser && !all("select, input", chooser).some((each) => each.value)) {
    return chooser.dataset.needed;
  }
  const several = one("#several:enabled", form);
  if (several && !one(":checked", several)) return several.dataset.needed;
  return one("[data-needs-file]:checked", form)?.dataset.needsFile;
}

function setUpSending(form) {
  const opener = one("[data-submits]", form);
  opener?.addEventListener("change", () => opener.files.length && form.requestSubmit());
  form.addEventListener("submit", (event) => {
    const reason = whyNotToSend(form);
    if (reason || !one("#busy").hidden) event.preventDefault(); // the latter is a double click
    else one("#busy").hidden = false;
    if (reason) warn(reason);
    if (reason && opener) opener.value = "";
  });
  form.addEventListener("invalid", (event) => {
    event.target.closest("details")?.setAttribute("open", "");
  }, true);
}

// Only one source of a model stays filled in, so that there is no doubt which is used.
function setUpModelChooser(chooser) {
  chooser.addEventListener("change", (event) => {
    for (const each of all("select, input", chooser)) if (each !== event.target) each.value = "";
  });
}

function setUpDrop(zone) {
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", name === "dragover");
      if (name === "drop" && event.dataTransfer.files.length) {
        one("input", zone).files = event.dataTransfer.files;
        zone.requestSubmit();
      }
    });
  }
}

function setUpList(list) {
  const boxes = all(".ticks input", list);
  const search = one("input[type=search]", list);
  const isLong = boxes.some((box) => box.parentNode.textContent.length > 24);
  one(".ticks", list).classList.toggle("long", isLong);
  search?.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  search?.addEventListener("input", () => {
    const wanted = search.value.trim().toLowerCase();
    for (const { parentNode: label } of boxes) {
      label.hidden = !label.textContent.toLowerCase().includes(wanted);
    }
  });
  for (const button of all("[data-tick]", list)) {
    button.addEventListener("click", () => {
      for (const box of boxes.filter((each) => !each.parentNode.hidden)) {
        box.defaultChecked = button.dataset.tick === "all" && !box.parentNode.matches(".aside");
        box.checked = box.defaultChecked && !box.disabled;
      }
      list.dispatchEvent(new Event("change", { bubbles: true }));
    });
  }
  // The list is one stop for Tab, and arrows move within it: a table can have 1,000 columns.
  one(".ticks", list).addEventListener("keydown", (event) => {
    const across = getComputedStyle(event.currentTarget).gridTemplateColumns.split(" ").length;
    const step = { ArrowRight: 1, ArrowLeft: -1, ArrowDown: across, ArrowUp: -across }[event.key];
    if (!step) return;
    event.preventDefault();
    const shown = boxes.filter((box) => !box.parentNode.hidden);
    let next = shown.indexOf(event.target) + step;
    while (shown[next]?.disabled) next += step;
    shown[next]?.focus();
  });
  const offerFirst = () => {
    const first = boxes.find((box) => !box.parentNode.hidden && !box.disabled);
    for (const box of boxes) box.tabIndex = box === first ? 0 : -1;
  };
  one(".ticks", list).addEventListener("focusin", (event) => {
    for (const box of boxes) box.tabIndex = box === event.target ? 0 : -1;
  });
  search?.addEventListener("input", offerFirst);
  list.form.addEventListener("change", (event) => list.contains(event.target) || offerFirst());
  offerFirst();
}

// A column that has another role is no predictor. The server applies the same rule.
function setUpPredictors(list) {
  const boxes = all(".ticks input", list);
  const roles = "select[data-role], fieldset[data-role] :checked";
  const update = () => {
    const taken = new Set(all(roles).map((each) => each.value));
    for (const box of boxes) {
      if (taken.has(box.value) === box.disabled) continue;
      box.disabled = !box.disabled;
      if (box.disabled) box.defaultChecked = box.checked; // to be restored with the column
      box.checked = !box.disabled && box.defaultChecked;
    }
    one("output", list).value = `${boxes.filter((box) => box.checked).length} / ${boxes.length}`;
  };
  list.form.addEventListener("change", update);
  update();
}

function setUpEvent(select) {
  const outcome = one("#outcome");
  const offer = (chosen) => {
    const labels = JSON.parse(outcome.selectedOptions[0].dataset.labels ?? "[]");
    if (chosen && !labels.includes(chosen)) labels.push(chosen);
    select.length = 1;
    for (const label of labels) select.add(new Option(label, label, false, label === chosen));
  };
  outcome.addEventListener("change", () => offer(""));
  offer(select.value);
}

// The kinds of outcome that the form leaves possible. The library has the last word.
function possibleFamilies() {
  const { type, labels = "[]" } = one("#outcome").selectedOptions[0].dataset;
  const count = JSON.parse(labels).length;
  const having = JSON.parse(one("#options").dataset.outcomes);
  if (one("#competing").value.trim()) return having.has_competing;
  if (one("#family").value) return [one("#family").value];
  if (one("#time").value) return having.has_time.filter((each) => !having.has_competing.includes(each));
  if (one("#order").value.trim()) return having.is_ordered;
  if (one("#event").value || count === 2) return having.is_yes_no;
  if (type === "numeric") return [...having.is_amount, ...(count ? having.has_classes : [])];
  if (type === "categorical") return having.has_classes;
  return all("#family option").map((option) => option.value);
}

// A model that was chosen stays in view, even if it no longer suits: none is swapped in silence.
function setUpModels(select) {
  const several = one("#several");
  const update = () => {
    several.hidden = several.disabled = !select.selectedOptions[0].matches("[data-several]");
    const [first] = select.options;
    first.text = first.dataset[one("#select").value ? "selected" : "usual"];
    const possible = possibleFamilies();
    for (const each of all("[data-families]")) {
      const suits = each.dataset.families.split(" ").some((family) => possible.includes(family));
      each.hidden = each.disabled = !(suits || each.selected || each.control?.checked);
    }
  };
  select.form.addEventListener("change", update);
  update();
}

// Following a link takes the form's entries along, without running them.
function setUpLeaving(form) {
  const page = document.documentElement.dataset; // which outlasts a switch of language
  for (const name of ["input", "change"]) form.addEventListener(name, () => (page.edited = "yes"));
  for (const link of all("a[data-to]")) {
    link.addEventListener("click", (event) => {
      if (!page.edited || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      // What is said of the table must be seen to work, so its page is shown again.
      if (form.id === "reading" && link.dataset.to !== "home") return form.requestSubmit();
      const data = Object.assign(document.createElement("input"), { type: "hidden", name: "draft" });
      data.value = link.dataset.to;
      form.append(data);
      form.submit();
      data.remove();
    });
  }
}

// Enter moves down the sheet, as it does in Excel, and does not start the analysis.
function setUpLabels(sheet) {
  sheet.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    const below = all(`[type=text][name=${event.target.name}]`, sheet);
    below[below.indexOf(event.target) + (event.shiftKey ? -1 : 1)]?.focus();
  });
  if (location.hash === "#labels") {
    sheet.closest("details").open = true;
    sheet.closest("details").scrollIntoView();
  }
  // The event's name was for the former outcome.
  one("#outcome")?.addEventListener("change", () => {
    const name = one(".event-row [name=label_name]", sheet);
    if (name?.value === name?.defaultValue && name) name.value = "";
  });
}

function setUpProgress(box) {
  const started = Date.now() - 1000 * box.dataset.seconds;
  const bar = one("progress", box);
  const poll = async () => {
    const seconds = Math.floor((Date.now() - started) / 1000);
    one("#clock").textContent = `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`;
    try {
      const response = await fetch(box.dataset.source);
      const news = response.ok ? await response.json() : {};
      if (!news.working) return one("#busy").hidden && location.reload();
      if (news.stage && news.stage !== one("#stage").textContent) {
        one("#stage").textContent = news.stage;
      }
      if (news.fraction === null) bar.removeAttribute("value");
      else bar.value = news.fraction;
      one("#alert").hidden = true;
    } catch {
      if (one("#busy").hidden) warn(box.dataset.unreachable);
    }
    setTimeout(poll, 250);
  };
  poll();
}

function setUpTabs(tabs) {
  for (const tab of all("[target=report]", tabs)) {
    tab.addEventListener("click", () => {
      one("[aria-current]", tabs).removeAttribute("aria-current");
      tab.setAttribute("aria-current", "page");
      one("#own-tab").href = tab.href;
    });
  }
}

function setUpCopy(button) {
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(one("#command").textContent);
    button.textContent = button.dataset.done;
  });
}

function setUpPage() {
  all("form[method=post]").forEach(setUpSending);
  all("[data-model-chooser]").forEach(setUpModelChooser);
  all(".drop").forEach(setUpDrop);
  all("#predictors").forEach(setUpPredictors);
  all("fieldset.list").forEach(setUpList);
  all("#event").forEach(setUpEvent);
  all("#models").forEach(setUpModels);
  all("#progress").forEach(setUpProgress);
  all(".tabs").forEach(setUpTabs);
  all("#copy").forEach(setUpCopy);
  all(".picker").forEach(setUpPicker);
  all("[data-held]").forEach(setUpHeldModels);
  all("#options[data-keeps], #reading").forEach(setUpLeaving);
  all(".recipes").forEach(setUpRecipes);
  all("#labels").forEach(setUpLabels);
  all("#options:has(#horizon) #time").forEach(setUpHorizons);
  all("#formula").forEach(setUpFormula);
  all("#language").forEach(setUpLanguage);
}

forgetToken();
addEventListener("pageshow", () => {
  one("#busy").hidden = true; // the browser's Back button restores a page as it was left
  for (const opener of all("[data-submits]")) opener.value = "";
});
addEventListener("keydown", (event) => event.key === "Escape" && (one("#busy").hidden = true));
setUpPage();

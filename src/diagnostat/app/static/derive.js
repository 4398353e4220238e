"use strict";
// The recipes of pickers.py, which write a new column's formula from the table's own columns.

// In brackets, a name can hold any sign.
const inFormula = (name) => (/^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) ? name : `[${name.replaceAll("]", "]]")}]`);

function setUpRecipes(box) {
  const known = JSON.parse(one("#known-columns").dataset.columns);
  const area = one("textarea", box.parentNode);
  const [recipe, name, slots, another] = ["select", "input", "span", "button"].map((tag) => one(tag, box));
  const types = { number: ["numeric", "ambiguous"], date: ["date"] };
  let written = null; // the line that the lists stand for now

  const control = (slot) => {
    const [, kind, prompt] = box.dataset[slot].match(/(\w+) (.*)/);
    if (kind === "value") {
      return Object.assign(document.createElement("input"), { type: "text", ariaLabel: prompt, placeholder: prompt });
    }
    const select = Object.assign(document.createElement("select"), { ariaLabel: prompt });
    const suits = known.filter((column) => types[kind]?.includes(column.type) ?? true);
    select.add(new Option(prompt, ""));
    for (const column of suits.length ? suits : known) select.add(new Option(column.name, inFormula(column.name)));
    return select;
  };
  const write = () => {
    const values = [...slots.children].map((each) => (each.value ?? each.textContent).trim());
    const lines = area.value.split("\n").filter((line) => line.trim() && line !== written);
    const called = name.value.trim();
    written = recipe.value && called && values.every(Boolean) ? `${inFormula(called)}=${values.join("")}` : null;
    area.value = [...lines, ...(written ? [written] : [])].join("\n");
    area.rows = Math.max(2, lines.length + 1);
    another.hidden = !written;
    // Half a formula would be dropped in silence.
    for (const each of [name, ...all("select, input", slots)]) each.required = Boolean(recipe.value);
  };
  const begin = () => {
    const parts = recipe.value.split(/(\{\w+\})/).filter(Boolean);
    const sign = (text) => Object.assign(document.createElement("b"), { textContent: text });
    slots.replaceChildren(...parts.map((part) => (part[0] === "{" ? control(part.slice(1, -1)) : sign(part))));
    name.hidden = one(":scope > b", box).hidden = !recipe.value;
    write();
  };
  recipe.addEventListener("change", begin);
  for (const each of [name, slots]) for (const kind of ["input", "change"]) each.addEventListener(kind, write);
  another.addEventListener("click", () => {
    written = null;
    recipe.value = name.value = "";
    begin();
    recipe.focus();
  });
  begin();
}

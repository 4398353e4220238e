"use strict";
// The lists of pickers.py. A choice is written into its field at once, where it can be edited.

function setUpPicker(picker) {
  const known = JSON.parse(one("#known-columns").dataset.columns);
  const area = one("textarea", picker.parentNode);
  const [first, rest, another] = ["select", "span", "button"].map((tag) => one(tag, picker));
  const { columns: kind, choose, value: valueWord, sign: signWord } = picker.dataset;
  const parts = JSON.parse(picker.dataset.parts);
  const isNumber = (column) => column.type === "numeric";
  const suits = {
    all: () => true,
    numbers: (column) => isNumber(column) || column.type === "ambiguous",
    categories: (column) => column.labels.length,
  };
  let written = null; // the line that the lists stand for now

  const offer = () => {
    const names = kind === "grades"
      ? JSON.parse(one("#outcome").selectedOptions[0].dataset.labels ?? "[]")
      : known.filter(suits[kind]).map((column) => column.name);
    first.length = 1;
    for (const name of names) first.add(new Option(name, name));
    picker.hidden = !names.length;
  };
  const list = (label, choices) => {
    const select = Object.assign(document.createElement("select"), { ariaLabel: label });
    for (const [value, text] of choices) select.add(new Option(text, value));
    return select;
  };
  const control = (part, column) => {
    if (part === "sign" || part === "test") {
      const signs = [[">=", "≥"], [">", ">"], ["<=", "≤"], ["<", "<"]];
      const isOrdered = isNumber(column) || column.type === "date";
      const offered = kind === "numbers" ? signs : [["=", "="], ...(isOrdered ? signs : [])];
      if (part === "test") offered.push(["!=", "≠"]);
      // A criterion on a measurement is nearly always a limit.
      if (part === "test" && isOrdered && !column.labels.length) offered.push(offered.shift());
      return Object.assign(list(signWord, offered), { className: "sign" });
    }
    if (part === "level" && column.labels.length && !column.has_more) {
      return list(valueWord, [["", choose], ...column.labels.map((each) => [each, each])]);
    }
    if (!["level", "number", "text"].includes(part)) {
      return Object.assign(document.createElement("b"), { textContent: part, value: part });
    }
    const input = document.createElement("input");
    input.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
    return Object.assign(input, { type: "text", ariaLabel: valueWord, placeholder: valueWord });
  };
  const write = () => {
    const values = [first, ...rest.children].map((each) => each.value.trim());
    let lines = area.value.split("\n").filter((line) => line.trim() && line !== written);
    const blanks = values.filter((value) => !value).length;
    const isWhole = first.value && blanks <= (parts.includes("..") ? 1 : 0); // a range may be open
    if (parts.includes("test") && isWhole) {
      values[0] = inFormula(values[0]);
      const isLabel = rest.lastChild.tagName === "SELECT" && !/^[\p{L}\p{N}.]+$/u.test(values[2]);
      if (isLabel) values[2] = values[2].includes('"') ? `'${values[2]}'` : `"${values[2]}"`;
    }
    written = isWhole ? values.join("") : null;
    if (written && picker.matches("[data-once]")) {
      const isOwn = (line) => /^[=<>]/.test(line.slice(first.value.length));
      lines = lines.filter((line) => !(line.startsWith(first.value) && isOwn(line)));
    }
    if (written) lines = [...lines.filter((line) => line !== written), written];
    area.value = lines.join("\n");
    area.rows = Math.max(2, lines.length);
    another.hidden = !written || !parts.length;
  };
  const begin = () => {
    const column = known.find((each) => each.name === first.value);
    rest.replaceChildren(...(column ? parts.map((part) => control(part, column)) : []));
    written = null;
    write();
  };
  const extend = () => {
    area.value += (/(^|\n) *$/.test(area.value) ? "" : ", ") + first.value;
    first.value = "";
    another.hidden = false;
  };
  const isList = picker.matches("[data-list]");
  first.addEventListener("change", isList ? extend : begin);
  for (const name of ["input", "change"]) rest.addEventListener(name, write);
  another.addEventListener("click", () => {
    first.value = "";
    if (isList) area.value = `${area.value.trim()}\n`;
    else begin();
    first.focus();
  });
  if (kind === "grades") one("#outcome").addEventListener("change", offer);
  offer();
}

// Only the models that the chosen file holds. Those of a file that was just opened are unknown.
function setUpHeldModels(select) {
  const held = JSON.parse(select.dataset.held);
  const update = () => {
    const names = one("#model-file").value ? null : held[one("#saved")?.value ?? ""];
    for (const option of all("option:not([value=''])", select)) {
      option.hidden = option.disabled = !(option.selected || !names || names.includes(option.value));
    }
  };
  select.form.addEventListener("change", update);
  update();
}

// The usual times of a prognosis, in the follow-up's own unit, unless the user has typed others.
function setUpHorizons(select) {
  const input = one("#horizon");
  let offered = select.selectedOptions[0].dataset.horizons ?? "";
  select.addEventListener("change", () => {
    const isOurs = ["", offered].includes(input.value.trim());
    offered = select.selectedOptions[0].dataset.horizons ?? "";
    if (isOurs) input.value = offered;
  });
}

// A formula names its own predictors. The ticks count only as what its dot stands for.
function setUpFormula(input) {
  const update = () => {
    const hasDot = /(?<![\p{L}\p{N}_.])\.(?![\p{L}\p{N}_.])/u.test(input.value);
    one("#predictors").hidden = Boolean(input.value.trim()) && !hasDot;
    one("#by-formula").hidden = !one("#predictors").hidden;
  };
  input.addEventListener("input", update);
  update();
}

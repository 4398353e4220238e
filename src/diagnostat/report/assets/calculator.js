"use strict";
(() => {
  const model = JSON.parse(document.getElementById("model").textContent);
  const output = document.getElementById("risk");

  const fields = model.variables.map((variable) => {
    const field = document.createElement(variable.levels.length ? "select" : "input");
    if (variable.levels.length) {
      field.add(new Option("", ""));
      variable.levels.forEach((level, code) => field.add(new Option(level, code)));
    } else {
      Object.assign(field, { inputMode: "decimal", placeholder: variable.hint });
    }
    const label = document.createElement("label");
    label.append(variable.name, field);
    document.getElementById("inputs").append(label);
    field.addEventListener("input", update);
    return field;
  });

  function termValue(term, cell, blank) {
    if (term.blank) return Number(blank);
    if (term.cut !== null) return Number(cell >= term.cut);
    if (term.level !== null) return cell === term.level ? 1 : 0;
    return Math.min(Math.max(cell, term.low ?? -Infinity), term.high ?? Infinity);
  }

  function update() {
    const marked = { blank: [], far: [], invalid: [] };
    let logOdds = model.intercept;
    model.variables.forEach((variable, position) => {
      const text = fields[position].value.normalize("NFKC").trim();
      const cell = text === "" ? variable.fill : Number(text);
      if (text === "") marked.blank.push(variable.name);
      else if (!Number.isFinite(cell)) marked.invalid.push(variable.name);
      else if (cell < variable.least || cell > variable.most) marked.far.push(variable.name);
      for (const term of variable.terms) logOdds += term.coef * termValue(term, cell, text === "");
    });
    const usable = !marked.invalid.length && marked.blank.length < fields.length;
    const risk = 1 / (1 + Math.exp(-logOdds));
    const call = risk >= model.threshold ? model.words.positive : model.words.negative;
    output.dataset.risk = usable ? risk : "";
    output.textContent = usable ? `${model.words.risk} ${(100 * risk).toFixed(1)}% ${call}` : model.words.prompt;
    document.getElementById("cautions").textContent = ["invalid", "far", "blank"]
      .filter((kind) => marked[kind].length && (usable || kind !== "blank"))
      .map((kind) => `${model.words[kind]} ${marked[kind].join(", ")}.`)
      .join(" ");
  }
  update();
})();

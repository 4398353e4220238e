"use strict";
// The arithmetic of `predict` (fitted/model.py), and its intervals (equation/uncertainty.py).
(() => {
  const box = document.getElementById("calculator");
  const all = (selector) => [...box.querySelectorAll(selector)];
  const { link, log, reach, outputs, fields, criteria, models, words } = JSON.parse(all("script")[0].textContent);
  const { workOut, fieldsOf, readDate } = diagnostatFormulas;
  const [form, result] = all("form, .result");
  const Z = 1.959963984540054;
  const NUDGE = 1e-4;
  const TIE = 1e-12; // a points score's risk can be its threshold, but for the last binary digit
  const LONG_LEVEL = 16; // characters; a closed menu may cut a longer one, so it is repeated below

  all(".field").forEach((element) => {
    const [label, control, hint, fault] = element.querySelectorAll("label, input, select, output, small");
    const isMenu = control.tagName === "SELECT";
    Object.assign(fields[element.dataset.place], { element, control, hint, fault, isMenu, name: label.textContent, about: hint.textContent });
  });

  // Reading the fields

  /** {value}, with null for a blank; and a `fault` that stops the prediction, or a `remark`. */
  function read(field) {
    if (field.formula) return { value: null };
    if (field.isMenu) {
      const value = field.control.selectedIndex > 0 ? field.control.selectedIndex - 1 : null;
      return value === field.other ? { value, remark: words.rare, isFar: true } : { value };
    }
    let text = plain(field.control.value);
    if (text === "") return { value: null };
    if (field.isDate) return readDate(text) === null ? { fault: words.date } : { value: readDate(text) };
    const unit = plain(field.unit);
    if (unit && text.endsWith(unit)) text = text.slice(0, -unit.length).trim();
    if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) return { fault: words.comma };
    if (!/^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(text)) return { fault: words.text };
    return judged(field, Number(text.replace(",", ".")));
  }

  function judged(field, value) {
    const outside = ([low, high]) => value < low || value > high;
    if (field.codes.includes(value)) return { value: null, remark: words.code };
    if (outside(field.limits)) return { value, fault: words.impossible };
    return outside(field.plausible) ? { value, remark: words.far, isFar: true } : { value };
  }

  /** Full-width characters as plain ones. Not NFKC, which would turn 10⁹ into 109. */
  function plain(text) {
    return text
      .replace(/[！-～]/g, (letter) => String.fromCharCode(letter.charCodeAt(0) - 0xfee0))
      .replace(/。/g, ".")
      .replace(/−/g, "-")
      .trim();
  }

  /** In some columns a blank has a meaning, such as "no". */
  function withMeaning(cell, position, cells) {
    if (cell.value !== null || cell.remark) return cell;
    const field = fields[position];
    const value = field.blank.find(({ when }) => !when || cells[when[0]].value === when[1])?.value ?? null;
    if (value === null) return cell;
    const shown = field.isMenu ? field.control.options[value + 1].text : value;
    return { value, remark: fill(words.filled, { value: shown }) };
  }

  /** A derived variable, from the raw measurements. */
  function derived(field, cells) {
    const isSound = fieldsOf(field.formula).every((j) => !cells[j].fault);
    const found = isSound ? workOut(field.formula, cells.map(({ value }) => value)) : null;
    if (found === null) return { value: null };
    if (!field.levels.length) return { ...judged(field, found), shown: Number(found.toPrecision(4)) };
    const value = field.levels.findIndex(([own]) => own === found);
    if (value >= 0) return { value, shown: field.levels[value][1] };
    const remark = words.rare;
    return field.other < 0 ? { fault: remark } : { value: field.other, remark, isFar: true };
  }

  // The equation

  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const expit = (score) => 1 / (1 + Math.exp(-score));
  const logit = (risk) => Math.log(risk / (1 - risk));
  const clip = (value, low, high) => Math.min(Math.max(value, low), high);

  const dot = (first, second) => sum(first.map((value, k) => value * second[k]));

  /** Each row holds its right-hand side last. The matrix is positive definite, so needs no pivots. */
  function solve(rows) {
    rows.forEach((_, k) => {
      const pivot = rows[k].map((value) => value / rows[k][k]);
      rows = rows.map((row, i) => (i === k ? pivot : row.map((value, j) => value - row[k] * pivot[j])));
    });
    return rows.map((row) => row.at(-1));
  }

  /** For each blank, its expected number or each level's chance (tables/design/expectation.py). */
  function expectedValues({ expected }, cells) {
    const known = expected.filter(({ variable }) => cells[variable].value !== null);
    const standard = known.map(({ variable, level, centre, scale }) => {
      const { value } = cells[variable];
      return level < 0 ? clip((value - centre) / scale, -reach, reach) : (Number(value === level) - centre) / scale;
    });
    const axes = (expected[0]?.loadings ?? []).map((_, k) => known.map(({ loadings }) => loadings[k]));
    const factors = solve(
      axes.map((axis, k) => {
        const weighted = axis.map((loading, c) => loading / known[c].noise);
        return [...axes.map((other, j) => dot(weighted, other) + (j === k)), dot(weighted, standard)];
      }),
    );
    const found = expected
      .filter((each) => !known.includes(each))
      .map((each) => ({ ...each, value: each.centre + each.scale * dot(each.loadings, factors) }));
    const chance = ({ value }) => clip(value, 0, 1);
    const total = ({ variable }) => sum(found.filter((each) => each.variable === variable).map(chance));
    return found.map((each) => (each.level < 0 ? each : { ...each, value: chance(each) / Math.max(total(each), 1) }));
  }

  function column(term, cells, expected) {
    if (!term.times) return factor(term, cells, expected);
    const [first, second] = [term, term.times].map((each, k) => factor(each, cells, expected) - term.centres[k]);
    return first * second;
  }

  function factor(term, cells, expected) {
    const given = cells[term.variable].value;
    const estimate = expected.find(({ variable, level }) => variable === term.variable && level === (term.level ?? -1));
    const value = given ?? estimate?.value ?? fields[term.variable].typical;
    if (term.blank) return Number(given === null);
    if ("cut" in term) return Number(value >= term.cut);
    if ("level" in term) return estimate ? value : Number(value === term.level);
    return clip(value, term.low ?? -Infinity, term.high ?? Infinity);
  }

  /** `intercept(k)` is of the kth score. `coef(t, k)` is of a term, and of a class if there are any. */
  function scoresOf(model, columns, intercept, coef) {
    return model.intercepts.map((_, k) => {
      const own = link === "softmax" ? k : 0;
      return intercept(k) + sum(columns.map((value, t) => value * coef(t, own)));
    });
  }

  const response = {
    logit: (scores) => scores.map(expit),
    identity: (scores) => scores,
    log: (scores) => scores.map((score) => clip(Math.exp(score) - log.shift, 0, log.ceiling)),
    cloglog: (scores) => scores.map((score) => -Math.expm1(-Math.exp(score))),
    softmax(scores) {
      const weights = scores.map((score) => Math.exp(score - Math.max(...scores)));
      return weights.map((weight) => weight / sum(weights));
    },
    cumulative(scores) {
      const cuts = [Infinity, ...scores, -Infinity];
      return cuts.slice(1).map((below, k) => expit(cuts[k]) * expit(-below) * -Math.expm1(below - cuts[k]));
    },
  }[link];
  const isNumber = link === "identity" || link === "log";
  const hasClasses = link === "softmax" || link === "cumulative";

  /** The ends of a prediction interval (families/prediction_limits.py). */
  function predictionLimits({ cutoffs, limits }, value) {
    if (!limits) return [value + cutoffs.lower, value + cutoffs.upper];
    const [at, ...lines] = limits;
    const k = clip(at.filter((each) => each < value).length - 1, 0, at.length - 2);
    const share = (value - at[k]) / (at[k + 1] - at[k]);
    const [lower, upper] = lines.map((line) => Math.max(line[k] + share * (line[k + 1] - line[k]), 0));
    return [Math.min(lower, upper), upper];
  }

  /** [lower, upper] for each of `response`, or null. The root's rows omit their closing zeros. */
  function intervals(model, columns, scores) {
    if (isNumber) return [predictionLimits(model, response(scores)[0])];
    const { root } = model;
    if (!root) return null;
    const row = (t, k) => root[scores.length + t * model.coef[0].length + k];
    const moves = root.at(-1).map((_, w) => scoresOf(model, columns, (k) => root[k][w] ?? 0, (t, k) => row(t, k)[w] ?? 0));
    const around = (centres, shifts, back) => {
      const margins = centres.map((_, k) => Z * Math.hypot(...shifts.map((shift) => shift[k])));
      const [lower, upper] = [-1, 1].map((side) => back(centres.map((centre, k) => centre + side * margins[k])));
      return lower.map((end, k) => [end, upper[k]]);
    };
    if (!hasClasses) return around(scores, moves, response);
    const logOdds = (each) => response(each).map((risk) => logit(clip(risk, 1e-300, 1 - 1e-12)));
    const centres = logOdds(scores);
    const shifts = moves.map((move) =>
      logOdds(scores.map((score, k) => score + NUDGE * move[k])).map((value, k) => (value - centres[k]) / NUDGE),
    );
    return around(centres, shifts, (each) => each.map(expit));
  }

  // Showing the result

  const fill = (template, values) => template.replace(/\{(\w+)\}/g, (_, key) => values[key]);

  /** Never rounded onto 0%, 100% or a threshold. */
  function percent(risk, thresholds = []) {
    const nearest = 100 * Math.min(risk, 1 - risk);
    if (nearest < 0.001) return risk < 0.5 ? "<0.001%" : ">99.999%";
    let decimals = nearest < 0.1 ? Math.max(Number(risk < 0.5) - Math.floor(Math.log10(nearest)), 1) : 1;
    const shown = (share) => (100 * share).toFixed(decimals);
    const hides = (each) => shown(each) === shown(risk) && Math.abs(risk - each) > TIE;
    while (decimals < 4 && thresholds.some(hides)) decimals += 1;
    return `${shown(risk)}%`;
  }

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
  }

  function* card({ card: { unit, items, bands, groups, most }, coef }, columns) {
    const points = coef.map(([value]) => Math.round(value / unit));
    const earned = points.map((each, t) => (Boolean(columns[t]) === each > 0 ? Math.abs(each) : 0));
    const total = sum(earned);
    const group = groups[bands.filter((start) => total >= start).length] ?? "";
    yield element("p", "total", element("strong", "", fill(words.total, { total, most })), " ", group);
    yield element("ul", "items", ...items.flatMap((text, t) => (earned[t] ? element("li", "", `+${earned[t]} ${text}`) : [])));
  }

  function* prediction(model, cells) {
    const expected = expectedValues(model, cells);
    const columns = model.terms.map((term) => column(term, cells, expected));
    const scores = scoresOf(model, columns, (k) => model.intercepts[k], (t, k) => model.coef[t][k]);
    const [values, bounds] = [response(scores), intervals(model, columns, scores)];
    const thresholds = [model.cutoffs.threshold, model.cutoffs.rule_in].filter((each) => each !== undefined);
    const shown = isNumber ? (value) => value.toFixed(model.decimals).replace("-", "−") : percent;
    if (model.card) yield* card(model, columns);
    for (const [k, value] of values.entries()) {
      const line = element("p", "output", `${outputs[k]} `, element("strong", "", shown(value, k ? [] : thresholds)));
      line.dataset.values = JSON.stringify([value, ...(bounds?.[k] ?? [])]);
      if (bounds) {
        const [lower, upper] = bounds[k].map((end) => shown(end));
        line.append(" ", element("span", "", fill(isNumber ? words.prediction : words.credible, { lower, upper })));
      }
      yield line;
      const reached = thresholds.filter((each) => value >= each - TIE).length;
      if (!k && thresholds.length) yield element("p", "call", model.calls[reached]);
    }
    if (hasClasses) {
      yield element("p", "call", fill(words.likeliest, { category: outputs[values.indexOf(Math.max(...values))] }));
    }
  }

  function update() {
    const chosen = Math.max(all("[type=radio]").findIndex((each) => each.checked), 0);
    const model = models[chosen];
    all("[type=radio]").forEach((each, k) => (each.defaultChecked = k === chosen)); // Clear keeps the model
    for (const kind of [".about", ".doubts"]) all(kind).forEach((each, k) => (each.hidden = k !== chosen));
    const typed = fields.map(read);
    const cells = typed.map(withMeaning).map((cell, j, raw) => (fields[j].formula ? derived(fields[j], raw) : cell));
    const used = [...new Set(model.terms.map((term) => term.variable))].sort((a, b) => a - b);
    const needed = [...new Set([...used, ...used.flatMap((j) => (fields[j].formula ? fieldsOf(fields[j].formula) : []))])];
    const screened = criteria.flatMap(([, formula]) => fieldsOf(formula));
    fields.forEach((field, position) => {
      const { fault, remark, isFar, shown } = cells[position];
      field.element.hidden = !needed.includes(position) && !screened.includes(position);
      if (field.formula) field.control.textContent = shown ?? "";
      field.element.classList.toggle("far", Boolean(isFar));
      field.control.setAttribute("aria-invalid", Boolean(fault));
      field.fault.textContent = fault ?? remark ?? "";
      if (field.isMenu) field.hint.textContent = field.control.value.length > LONG_LEVEL ? field.control.value : field.about;
    });
    const listing = (template, names) => (names.length ? [element("p", "warning", fill(template, { names: names.join(words.separator) }))] : []);
    const warning = (template, test, among = used) => listing(template, among.filter((j) => test(cells[j])).map((j) => fields[j].name));
    const faults = warning(words.correct, (cell) => cell.fault, needed);
    const values = cells.map(({ value }) => value ?? null);
    const isUntouched = [...needed, ...screened].every((j) => typed[j].value === null);
    const failed = criteria.filter(([, formula]) => !isUntouched && workOut(formula, values) === 0);
    const unmet = listing(words.unmet, failed.map(([rule]) => rule));
    const isEmpty = isUntouched || used.every((j) => (fields[j].formula ? cells : typed)[j].value === null);
    if (faults.length) result.replaceChildren(...unmet, ...faults);
    else if (isEmpty) result.replaceChildren(...unmet, element("p", "", words.prompt));
    else {
      result.replaceChildren(
        ...unmet,
        ...warning(words.unusual, (cell) => cell.isFar),
        ...prediction(model, cells),
        ...warning(words.blank, (cell) => cell.value === null),
      );
    }
  }

  for (const kind of ["input", "change"]) form.addEventListener(kind, update);
  form.addEventListener("submit", (event) => event.preventDefault());
  // After these two, the browser changes the fields and tells no one.
  form.addEventListener("reset", () => setTimeout(update));
  window.addEventListener("pageshow", () => setTimeout(update));
  update();
})();

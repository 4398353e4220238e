"use strict";
// The arithmetic of tables/expressions/evaluation.py, for one patient. A blank is null, yes is 1,
// and a date is its days since 1970. report/calculator_formulas.py writes the formulas.
const diagnostatFormulas = (() => {
  const TIE = 1e-10;
  const DAY = 86400000;

  /** The difference, or 0 if it is only rounding error. */
  function gap(left, right) {
    const found = left - right;
    return Math.abs(found) <= TIE * Math.max(Math.abs(left), Math.abs(right)) && Math.abs(found) < 0.5 ? 0 : found;
  }

  function calendarSpans(start, end, months) {
    const [first, last] = [Math.min(start, end), Math.max(start, end)];
    const [from, to] = [first, last].map((days) => new Date(days * DAY));
    const month = (date) => 12 * date.getUTCFullYear() + date.getUTCMonth();
    const after = (spans) => {
      const [year, reached] = [from.getUTCFullYear(), from.getUTCMonth() + spans * months];
      return Math.min(Date.UTC(year, reached, from.getUTCDate()), Date.UTC(year, reached + 1, 0)) / DAY;
    };
    let whole = Math.floor((month(to) - month(from)) / months);
    if (after(whole) > last) whole -= 1;
    return Math.sign(end - start) * (whole + (last - after(whole)) / (after(whole + 1) - after(whole)));
  }

  const nudged = (size) => size + TIE * Math.min(Math.abs(size), 1000);
  // Each of these is blank if any of its values is.
  const strict = {
    "+": (a, b) => gap(a, -b),
    "-": gap,
    "*": (a, b) => a * b,
    "/": (a, b) => a / b,
    "^": (a, b) => a ** b,
    negative: (a) => -a,
    ln: Math.log,
    log10: Math.log10,
    log2: Math.log2,
    exp: Math.exp,
    sqrt: Math.sqrt,
    abs: Math.abs,
    floor: (a) => Math.floor(nudged(a)),
    round: (a, places = 0) => (Math.sign(a) * Math.floor(nudged(Math.abs(a) * 10 ** places) + 0.5)) / 10 ** places,
    days: (start, end) => end - start,
    months: (start, end) => calendarSpans(start, end, 1),
    years: (start, end) => calendarSpans(start, end, 12),
    year: (days) => new Date(days * DAY).getUTCFullYear(),
    cut: (value, cuts, names) => names[cuts.filter((cut) => gap(value, cut) >= 0).length],
    not: (a) => 1 - a,
  };
  const orders = { "<": (d) => d < 0, "<=": (d) => d <= 0, ">": (d) => d > 0, ">=": (d) => d >= 0 };
  const opposite = (truth) => (truth === null ? null : 1 - truth);
  const either = (truths) => (truths.includes(1) ? 1 : truths.includes(null) ? null : 0);

  function workOut([sign, ...parts], values) {
    if (sign === "value" || sign === "period") return parts[0];
    if (sign === "field") return values[parts[0]];
    if (sign === "menu") return parts.at(values[parts[0]] === null ? -1 : values[parts[0]] + 1);
    const given = parts.map((part) => workOut(part, values));
    const known = given.filter((each) => each !== null);

    /** A year or a month stands for all of it. */
    function compared(k, holds) {
      let [left, right] = [given[0], given[k]];
      if (left === null || right === null) return null;
      if (typeof left === "string") return Number(left === right);
      if (parts[k][0] === "period") right = Math.min(Math.max(left, right), parts[k][2]);
      else if (parts[0][0] === "period") left = Math.min(Math.max(left, right), parts[0][2]);
      return Number(holds(gap(left, right)));
    }

    if (sign in orders) return compared(1, orders[sign]);
    if (["=", "in", "!=", "not in"].includes(sign)) {
      const isAny = either(parts.slice(1).map((_, k) => compared(k + 1, (d) => d === 0)));
      return sign === "=" || sign === "in" ? isAny : opposite(isAny);
    }
    if (sign === "or") return either(given);
    if (sign === "and") return opposite(either(given.map(opposite)));
    if (sign === "blank") return Number(!known.length);
    if (sign === "first") return known[0] ?? null;
    if (sign === "if") return given[0] === null ? null : given[given[0] === 1 ? 1 : 2];
    if (sign === "min" || sign === "max") {
      const own = given.filter((_, k) => !["value", "period"].includes(parts[k][0]));
      return own.length && own.every((each) => each === null) ? null : Math[sign](...known);
    }
    const found = known.length < given.length ? null : strict[sign](...given);
    return typeof found === "string" || Number.isFinite(found) ? found : null;
  }

  /** The fields that a formula reads. */
  function fieldsOf([sign, ...parts]) {
    if (sign === "field" || sign === "menu") return [parts[0]];
    return sign === "value" || sign === "period" ? [] : parts.flatMap(fieldsOf);
  }

  /** Null unless the text is a real date, with its year first. */
  function readDate(text) {
    const found = /^(\d{4})(\d\d)(\d\d)$/.exec(text) ?? /^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)[日号]?$/.exec(text);
    const [year, month, day] = (found ?? []).slice(1).map(Number);
    const date = new Date(Date.UTC(year, month - 1, day));
    return date.getUTCFullYear() === year && date.getUTCMonth() === month - 1 ? date / DAY : null;
  }

  /** Twelve significant digits, but never fewer than a whole number's (tables/expressions/noise.py). */
  function asOnPaper(value) {
    if (typeof value !== "number") return value;
    return Math.abs(value) < 1e11 ? Number(value.toPrecision(12)) : Math.round(value);
  }

  return { workOut: (formula, values) => asOnPaper(workOut(formula, values)), fieldsOf, readDate };
})();

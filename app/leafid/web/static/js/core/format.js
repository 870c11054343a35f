// Numbers, dates and codes in words.

/** A score is an estimate, so it is never rounded to impossible or to certain. */
export function percent(score) {
  if (score < 0.01) return "<1%";
  return score > 0.99 ? ">99%" : `${Math.round(score * 100)}%`;
}

export const count = (n, one, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;

export const duration = (ms) =>
  ms < 1000 ? `${Math.max(1, Math.round(ms))} ms` : `${(ms / 1000).toFixed(1)} s`;

export const quantity = (value) =>
  value.toLocaleString(
    "en",
    Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );

export const day = (time) => new Date(time).toLocaleDateString("en", { dateStyle: "medium" });

/** `blade_length` as "Blade length". */
export const readable = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

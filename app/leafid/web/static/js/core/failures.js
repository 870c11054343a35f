// Why a request failed, in words for whoever uses the page. The service's own words are also meant for
// programmers.

const UNREACHED = {
  offline: "The library cannot be reached. Check your connection.",
  silent: "The library does not answer. It may be busy, or the signal may be too weak.",
  intercepted:
    "The network answered in place of the library. If this Wi-Fi has a sign-in page, sign in there first.",
};
const REWORDED = {
  unauthorized: "This needs a key that works. Sign in first.",
  forbidden: "Your key does not allow this. Ask the library's curator for another.",
  not_found: "It is not in the library, or no longer.",
  empty_library: "The library has no pictures yet.",
  internal_error: "Something went wrong in the library's server. Its log has the details.",
};
const FOR_PROGRAMMERS = /`|--[a-z]|\/docs|LEAFID_/;
const PASSING_STATUSES = [408, 503];

function plainWords({ code, detail }) {
  const fixed = UNREACHED[code] ?? REWORDED[code];
  if (fixed) return fixed;
  const field = /^`(\w+)`: /.exec(detail)?.[1];
  if (field) return `Check the ${field.replaceAll("_", " ")}: it is missing, too long or out of range.`;
  const sentences = detail.split(/(?<=\.) /).filter((sentence) => !FOR_PROGRAMMERS.test(sentence));
  return sentences.join(" ") || "The library could not do that.";
}

export class RequestError extends Error {
  constructor({ code, detail = "", status = 0 }) {
    super(plainWords({ code, detail }));
    Object.assign(this, { code, status });
    this.unreached = code in UNREACHED;
    this.passing = this.unreached || PASSING_STATUSES.includes(status); // the same request may work later
  }
}

/** For an answer that is not the service's: a proxy's error page, or a network's sign-in page. */
export function foreignAnswer(status) {
  if (status === 413)
    return new RequestError({ code: "too_large", detail: "The file is too large to send.", status });
  return new RequestError({ code: status >= 500 && status !== 511 ? "offline" : "intercepted" });
}

/** For `promise.catch`: gives `instead()` if the library was not reached, and passes any other error on. */
export const ifUnreached = (instead) => (error) => (error.unreached ? instead(error) : Promise.reject(error));

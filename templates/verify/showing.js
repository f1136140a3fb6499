// What is shown of a file. Whatever comes from it is set as text, and none of its own pages is ever displayed.

const PROBLEMS = {
  unreadable: ["Not genuine", "The file is damaged, or is not a certificate. The signed files are certificate.pdf, certificate.html and certificate.dsse.json. A signer’s certificate ends in .pem, .crt or .cer."],
  altered: ["Not genuine", "The content does not match its signature: the file was changed after it was signed."],
  notWhole: ["Not genuine", "The signature does not cover the whole file: something was added or rewritten after signing."],
  untrusted: ["Not genuine", "It was signed by someone other than the signer whose certificate you gave. If the signer has changed keys, ask them for the right certificate."],
  unknownFormat: ["Cannot be checked", "What was signed is not a result that this page can read. Ask for the page of a newer unlearn-audit."],
  authority: ["Cannot be checked", "You gave an authority’s certificate, and this page cannot check whom an authority vouches for. Give the signer’s own certificate, or have someone run “unlearn-audit verify”."],
  noSigner: ["Not checked yet", "Anyone can sign a file. Add the signer’s certificate to learn whether this one is theirs."],
  notASigner: ["Cannot be checked", "This is not a signer’s certificate in PEM form, which has a BEGIN CERTIFICATE line."],
};
const STANDINGS = {
  forbidden: "that the claim forbids",
  review: "waiting for a reviewer",
  exempt: "kept under an exemption",
  behind_the_agent: "still held, outside the claim",
  overridden: "set aside by a reviewer",
};
const MOST_ITEMS = 8;

// As wording.py's: one line that cannot reverse the words beside it.
const printable = (text) => text.replace(/\s+/g, " ").replace(/[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, "\ufffd");

function element(tag, className, ...parts) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...parts.filter(Boolean).map((part) => (typeof part === "string" ? printable(part) : part)));
  return made;
}

function moment(text) {
  return `${new Date(text).toLocaleString("en-GB", { dateStyle: "long", timeStyle: "short", timeZone: "UTC" })} UTC`;
}

function list(title, items) {
  const more = items.length > MOST_ITEMS ? [`And ${items.length - MOST_ITEMS} more, in the certificate.`] : [];
  const shown = [...items.slice(0, MOST_ITEMS), ...more].map((item) => element("li", "", item));
  return shown.length ? [element("h3", "", title), element("ul", "", ...shown)] : [];
}

function card(name, found) {
  const file = element("p", "quiet", name);
  if (found.problem) {
    const [title, text] = PROBLEMS[found.problem];
    const style = title === "Not genuine" ? "refused" : "unknown";
    return element("article", style, file, element("h2", "", title), element("p", "", text));
  }
  const { result } = found;
  const claim = `The claim under test, “${result.claim}”, is that ${FORMAT.claims[result.claim]}.`;
  return element(
    "article",
    "genuine",
    file,
    element("h2", "", "Genuine"),
    element("p", "", `Signed by ${found.signer}, and unchanged since. This is the verdict that was signed:`),
    element("div", "verdict", element("b", result.verdict, result.verdict), element("p", "", claim)),
    element("dl", "", ...facts(found).flatMap(([title, text]) => [element("dt", "", title), element("dd", "", text)])),
    ...list("Why", result.reasons.map((reason) => reason.text)),
    ...list("What the audit did not test", result.not_tested),
    ...list("What this page cannot check", notChecked(found)),
  );
}

function facts({ result, fingerprint }) {
  const count = (standing) => result.findings.filter((each) => (each.standing ?? "forbidden") === standing).length;
  const findings = Object.keys(STANDINGS).filter(count).map((standing) => `${count(standing)} ${STANDINGS[standing]}`);
  const expired = new Date(result.valid_until) < new Date();
  const term = element("span", expired ? "alarm" : "", moment(result.valid_until), expired && ", which has passed");
  return [
    ["Ticket", `${result.ticket}, attempt ${result.attempt}`],
    ["Issued", moment(result.issued)],
    ["Valid until", result.verdict === "PASS" && term],
    ["Before rulings", result.measured_verdict !== result.verdict && result.measured_verdict],
    ["Looked for", result.sought?.join(", ")],
    ["Findings", findings.join("; ") || "None"],
    ["Signer’s fingerprint", element("code", "", fingerprint)],
  ].filter(([, text]) => text);
}

function notChecked({ timestamped }) {
  return [
    "Whether the signer’s key has since been revoked or lost.",
    "Whether the system has changed since, or a later audit found the data. Ask the signer.",
    timestamped ? "The PDF’s timestamp. A PDF reader can check it." : "The dates, which are the signer’s own statement.",
  ];
}

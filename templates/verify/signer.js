// A signer's X.509 certificate, and signatures by its key: ECDSA on P-256, with SHA-256.

const PEM = /-----BEGIN CERTIFICATE-----([A-Za-z0-9+/=\s]*)-----END CERTIFICATE-----/g;
const NAME_PARTS = ["550403", "55040a"]; // Common name, organisation.

function readCertificate(binary) {
  refuseUnless(der(binary).whole === binary);
  const fields = children(children(der(binary))[0]);
  const [serial, , issuer, , subject, key] = fields.slice(fields[0].tag === 0xa0 ? 1 : 0);
  return { der: binary, id: issuer.whole + serial.whole, issuer, subject, key: key.whole };
}

const readPem = (text) => [...text.matchAll(PEM)].map((block) => readCertificate(atob(block[1])));

function writePem(chain) {
  const lines = (certificate) => btoa(certificate.der).match(/.{1,64}/g).join("\n");
  return chain.map((each) => `-----BEGIN CERTIFICATE-----\n${lines(each)}\n-----END CERTIFICATE-----\n`).join("");
}

function displayName(name) {
  const parts = children(name).flatMap(children).map(children);
  const text = (value) => new TextDecoder(value.tag === 0x1e ? "utf-16be" : "utf-8").decode(toBytes(value.content));
  const named = (oid) => parts.filter(([type]) => toHex(type.content) === oid).map(([, value]) => text(value));
  return NAME_PARTS.flatMap(named).join(", ") || "A signer with no name";
}

// WebCrypto wants r and s side by side. Only strict DER gives them, as with OpenSSL; else the result is empty.
function rawSignature(binary) {
  const [, length, rest] = binary.match(/^\x30([^])([^]*)$/) ?? [];
  if (length?.charCodeAt(0) !== rest?.length) return "";
  const numbers = children(der(binary)).map((each) => each.content.replace(/^\0+/, ""));
  const integer = (number) => (number.charCodeAt(0) >= 0x80 ? "\0" : "") + number;
  const strict = numbers.map(integer).map((each) => "\x02" + String.fromCharCode(each.length) + each);
  return numbers.length === 2 && strict.join("") === rest ? numbers.map((each) => each.padStart(32, "\0")).join("") : "";
}

async function signedBy(certificate, raw, message) {
  const curve = { name: "ECDSA", namedCurve: "P-256" };
  const key = await crypto.subtle.importKey("spki", toBytes(certificate.key), curve, false, ["verify"]);
  return raw.length === 64 && crypto.subtle.verify({ name: "ECDSA", hash: "SHA-256" }, key, toBytes(raw), toBytes(message));
}

// DSSE's pre-authentication encoding: the bytes that are signed.
const pae = (type, payload) => `DSSEv1 ${type.length} ${type} ${payload.length} ${payload}`;

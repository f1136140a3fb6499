// Bytes and their spellings. A "binary" string has one character for each byte.

class Refusal extends Error {}

function refuseUnless(holds, problem = "unreadable") {
  if (!holds) throw new Refusal(problem);
}

function toBinary(bytes) {
  let text = "";
  for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode.apply(null, bytes.subarray(at, at + 8192));
  return text;
}

function toBytes(binary) {
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

const fromHex = (hex) => hex.replace(/../g, (pair) => String.fromCharCode(parseInt(pair, 16)));
const toHex = (binary) => binary.replace(/[^]/g, (byte) => byte.charCodeAt(0).toString(16).padStart(2, "0"));
const fromUtf8 = (binary) => new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(toBytes(binary));

async function sha256(binary) {
  return toHex(toBinary(new Uint8Array(await crypto.subtle.digest("SHA-256", toBytes(binary)))));
}

// The DER element that `binary` starts with: its tag, its content and the whole of it.
function der(binary) {
  let [length, start] = [binary.charCodeAt(1), 2];
  if (length >= 0x80) {
    start += length - 0x80;
    length = parseInt(toHex(binary.slice(2, start)), 16);
  }
  refuseUnless(start + length <= binary.length);
  return { tag: binary.charCodeAt(0), content: binary.slice(start, start + length), whole: binary.slice(0, start + length) };
}

function children(element) {
  const found = [];
  for (let rest = element.content; rest; rest = rest.slice(found.at(-1).whole.length)) found.push(der(rest));
  return found;
}

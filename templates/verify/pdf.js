// The PDF's signature and its seal, as pades.py makes them. Between them they cover every byte of the file.
// So this is no reader of PDFs at large: a file that passes is one that the signer's own program wrote.

const MESSAGE_DIGEST = "2a864886f70d010904";
const TIMESTAMP = "2a864886f70d010910020e";
const BLANK_SEAL = "\0".repeat(64);

async function openPdf(file) {
  const ranges = [...file.matchAll(/\/ByteRange \[0 (\d+) (\d+) (\d+)\s*\]/g)];
  refuseUnless(ranges.length);
  const [gapStart, gapEnd, tail] = ranges[0].slice(1).map(Number);
  const gap = file.slice(gapStart, gapEnd);
  refuseUnless(/^<[0-9A-F]+>$/.test(gap) && gap.length % 2 === 0 && gapEnd + tail <= file.length, "altered");
  const signed = file.slice(0, gapStart) + file.slice(gapEnd, gapEnd + tail);
  const container = fromHex(gap.slice(1, -1));
  const { signer, timestamped } = await checkContainer(container, signed);
  refuseUnless(await isSealed(container, signer), "altered");
  const whole = ranges.length === 1 && gapEnd + tail === file.length;
  return { envelope: await attachment(signed), whole, pdfSigner: signer, timestamped };
}

async function checkContainer(container, signed) {
  const parts = children(children(children(der(container))[1])[0]);
  const [, id, , attributes, , signature, unsigned] = children(children(parts.at(-1))[0]);
  const certificates = children(parts.find((part) => part.tag === 0xa0)).map((each) => readCertificate(each.whole));
  const signer = certificates.find((each) => each.id === id.content);
  const digest = children(attribute(attributes, MESSAGE_DIGEST))[0].content;
  refuseUnless(signer && toHex(digest) === (await sha256(signed)), "altered");
  // The attributes are signed as a SET, though they are stored under another tag.
  refuseUnless(await signedBy(signer, rawSignature(signature.content), "\x31" + attributes.whole.slice(1)), "altered");
  return { signer, timestamped: Boolean(unsigned && attribute(unsigned, TIMESTAMP)) };
}

function attribute(attributes, oid) {
  return children(attributes).map(children).find(([type]) => toHex(type.content) === oid)?.[1];
}

async function isSealed(container, signer) {
  const start = container.indexOf(fromHex(FORMAT.sealStart));
  const at = start + FORMAT.sealStart.length / 2;
  const unsealed = container.slice(0, at) + BLANK_SEAL + container.slice(at + 64);
  let end = unsealed.length;
  while (unsealed[end - 1] === "\0") end--;
  return start >= 0 && signedBy(signer, container.slice(at, at + 64), pae(FORMAT.sealType, unsealed.slice(0, end)));
}

async function attachment(pdf) {
  const files = [...pdf.matchAll(/\d 0 obj\s*<<((?:(?!endobj)[^]){1,1000}?)>>\s*stream\r?\n/g)].filter((stream) =>
    /\/Type\s*\/EmbeddedFile\b/.test(stream[1]),
  );
  refuseUnless(files.length === 1);
  const [head, keys] = files[0];
  const start = files[0].index + head.length;
  const stored = pdf.slice(start, start + Number(keys.match(/\/Length (\d+)/)[1]));
  return keys.includes("/FlateDecode") ? inflated(stored) : stored;
}

async function inflated(binary) {
  const reader = new Blob([toBytes(binary)]).stream().pipeThrough(new DecompressionStream("deflate")).getReader();
  let text = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    text += toBinary(piece.value);
    refuseUnless(text.length <= FORMAT.maxFileBytes);
  }
  return text;
}

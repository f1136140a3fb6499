// Is this file, to the last byte, what one of these signers signed? The steps are those of verification.py.
// It knows no authorities: a signer is trusted only if their own certificate is given.

// Gives { result, signer, fingerprint, timestamped } if the file is genuine, and else { problem }.
async function verify(file, trusted) {
  try {
    return await check(await openFile(file), trusted);
  } catch (error) {
    return { problem: error instanceof Refusal ? error.message : "unreadable" };
  }
}

async function openFile(file) {
  if (file.startsWith("%PDF-")) return openPdf(file);
  if (!file.startsWith("<")) return { envelope: file, whole: true };
  const start = file.indexOf(FORMAT.trailerStart);
  const end = file.indexOf(FORMAT.trailerEnd, start);
  refuseUnless(start >= 0 && end >= 0);
  const envelope = file.slice(start + FORMAT.trailerStart.length, end);
  return { envelope, whole: end + FORMAT.trailerEnd.length === file.length, htmlBody: file.slice(0, start) };
}

async function check(container, trusted) {
  const fields = JSON.parse(container.envelope);
  const [payload, signature] = [atob(fields.payload), atob(fields.signatures[0].sig)];
  const chain = readPem(fields.signatures[0].cert);
  const own = chain[0];
  refuseUnless(await signedBy(own, rawSignature(signature), pae(FORMAT.payloadType, payload)), "altered");

  const { result, digests } = readStatement(payload);
  refuseUnless(digests.chain === (await sha256(writePem(chain))), "altered");
  refuseUnless(container.htmlBody === undefined || digests.body === (await sha256(container.htmlBody)), "altered");
  refuseUnless(!container.pdfSigner || container.pdfSigner.der === own.der, "altered");

  const fingerprint = await sha256(own.der);
  const signatures = [{ keyid: fingerprint, sig: btoa(signature), cert: writePem(chain) }];
  const spelling = JSON.stringify({ payloadType: FORMAT.payloadType, payload: btoa(payload), signatures }, null, 2);
  refuseUnless(container.whole && container.envelope === `${spelling}\n`, "notWhole");

  refuseUnless(trusted.some((each) => each.der === own.der), whyUntrusted(chain, trusted));
  return { result, signer: displayName(own.subject), fingerprint, timestamped: Boolean(container.timestamped) };
}

function readStatement(payload) {
  try {
    const statement = JSON.parse(fromUtf8(payload));
    refuseUnless(statement._type === FORMAT.statementType && statement.predicateType === FORMAT.predicateType);
    refuseUnless(statement.subject.every((each) => TYPES.string(each.name)));
    const named = (name) => statement.subject.findLast((each) => each.name === name);
    const [body, signer] = [named("certificate.html#body"), named("signer")];
    refuseUnless(isMoment(signer.annotations.signed) && TYPES.string(body.digest.sha256));
    refuseUnless(fits(statement.predicate, FORMAT.result));
    return { result: statement.predicate, digests: { body: body.digest.sha256, chain: signer.digest.sha256 } };
  } catch {
    throw new Refusal("unknownFormat");
  }
}

function whyUntrusted(chain, trusted) {
  if (!trusted.length) return "noSigner";
  const issuers = chain.filter((each) => each.issuer.whole !== each.subject.whole).map((each) => each.issuer.whole);
  return trusted.some((each) => issuers.includes(each.subject.whole)) ? "authority" : "untrusted";
}

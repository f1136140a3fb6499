"""One page that verifies a certificate in a browser, offline. Its scripts are in templates/verify/.

It is made from the package alone, and is the same on every machine for one release.
"""

import hashlib
import json
from base64 import b64encode

from markupsafe import Markup

from unlearn_audit.certificate import envelope, statement, wording
from unlearn_audit.certificate.libraries import silence_libraries
from unlearn_audit.certificate.rendering import render_html
from unlearn_audit.certificate.verification import MAX_FILE_BYTES
from unlearn_audit.installation import version
from unlearn_audit.resources import TEMPLATES
from unlearn_audit.schema.result import Result

_SCRIPTS = ("bytes", "signer", "pdf", "schema", "verification", "showing", "dropping")


def verifying_page() -> bytes:
    sources = [(TEMPLATES / "verify" / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS]
    script = "\n".join(['"use strict";', f"const FORMAT = {_format()};", *sources])
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return render_html("verify/page.html", script=Markup(script), script_digest=digest, version=version()).encode()


def _format() -> str:
    """All that the scripts must know of the signed files, from the code that writes them."""
    silence_libraries()
    from unlearn_audit.certificate import pades

    known = {
        "payloadType": envelope.PAYLOAD_TYPE,
        "trailerStart": envelope.TRAILER_START.decode(),
        "trailerEnd": envelope.TRAILER_END.decode(),
        "statementType": statement.STATEMENT_TYPE,
        "predicateType": statement.PREDICATE_TYPE,
        "sealType": pades.SEAL_TYPE,
        "sealStart": pades.SEAL_START.hex(),
        "maxFileBytes": MAX_FILE_BYTES,
        "claims": wording.CLAIMS,
        "result": Result.model_json_schema(),
    }
    return json.dumps(known).replace("<", "\\u003c")  # The trailer has a closing script tag.

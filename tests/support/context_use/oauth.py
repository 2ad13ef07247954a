"""Context Use's authorization server. The owner consents at once, unless `declining` is set."""

import base64
import hashlib
import secrets
import time
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_SCOPES = {"mcp", "offline_access"}


class OAuthRefusalError(Exception):
    def __init__(self, error, status=400):
        super().__init__(error)
        self.status = status
        self.body = {"error": error, "error_description": error.replace("_", " ")}


@dataclass
class Approval:
    client_id: str
    scope: str
    resource: str | None
    revoked: bool = False  # by the owner
    cancelled: bool = False  # its refresh tokens, by the client or by their reuse


class Authority:
    def __init__(self, origin, *, later):
        self.later = later
        self.issuer = f"{origin}/api/auth"
        self.resource = f"{origin}/mcp"
        self.declining = False
        self.token_seconds = 300
        self.grace_seconds = 30
        self.clients = {}
        self.approvals = []
        self.refreshes = 0
        self.access_tokens = {}
        self.refresh_tokens = {}
        self._codes = {}
        self._redeemed = {}
        self._successors = {}
        self._challenges = set()

    def resource_metadata(self):
        return {
            "resource": self.resource,
            "authorization_servers": [self.issuer],
            "scopes_supported": ["mcp"],
            "bearer_methods_supported": ["header"],
        }

    def metadata(self):
        paths = {"authorization": "authorize", "token": "token", "registration": "register", "revocation": "revoke"}
        return {
            "issuer": self.issuer,
            **{f"{name}_endpoint": f"{self.issuer}/oauth2/{path}" for name, path in paths.items()},
            "jwks_uri": f"{self.issuer}/jwks",
            "scopes_supported": sorted(_SCOPES),
            "response_types_supported": ["code"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["client_secret_basic", "client_secret_post", "none"],
            "revocation_endpoint_auth_methods_supported": ["client_secret_basic", "client_secret_post"],
            "authorization_response_iss_parameter_supported": True,
            "client_id_metadata_document_supported": True,
        }

    def register(self, given):
        for uri in map(urlsplit, given["redirect_uris"]):
            if uri.scheme != "https" and (uri.hostname not in _LOOPBACK or given.get("application_type") != "native"):
                raise OAuthRefusalError("invalid_redirect_uri")
        if not set(given.get("scope", "").split()) <= _SCOPES:
            raise OAuthRefusalError("invalid_scope")
        client = {"grant_types": ["authorization_code"], **given, "client_id": secrets.token_urlsafe(24)}
        if given.get("token_endpoint_auth_method") != "none":
            client |= {"token_endpoint_auth_method": "client_secret_basic", "client_secret": secrets.token_hex()}
        self.clients[client["client_id"]] = client
        return client | {"client_id_issued_at": int(time.time()), "resources": [self.resource]}

    def authorize(self, given):
        """Return where the browser goes next."""
        redirect = given.get("redirect_uri", "")
        registered = self.clients.get(given.get("client_id"), {}).get("redirect_uris", [])
        if _without_port(redirect) not in map(_without_port, registered):
            return f"{self.issuer}/error"
        answer = {"state": given.get("state", ""), "iss": self.issuer}
        if error := self._fault_of(given):
            return f"{redirect}?{urlencode({'error': error, 'error_description': error} | answer)}"
        self._challenges.add(given["code_challenge"])
        self._codes[code := secrets.token_urlsafe(24)] = (given, time.time() + 600)
        return f"{redirect}?{urlencode({'code': code} | answer)}"

    def token(self, given):
        client = self.clients.get(given.get("client_id"))
        if client is None or "client_secret" in client:
            raise OAuthRefusalError("invalid_client" if self.later else "invalid_grant")
        if given.get("resource", self.resource) != self.resource:
            raise OAuthRefusalError("invalid_target")
        if given.get("grant_type") not in client["grant_types"]:
            raise OAuthRefusalError("unsupported_grant_type")
        return self._redeem(given) if given["grant_type"] == "authorization_code" else self._refresh(given)

    def revoke(self, given):
        if given.get("token") in self.access_tokens:
            raise OAuthRefusalError("unsupported_token_type")
        approval = self.refresh_tokens.get(given.get("token"))
        stale = given.get("token") in self._successors
        if approval is None or approval.cancelled or stale or approval.client_id != given.get("client_id"):
            raise OAuthRefusalError("invalid_request")
        approval.cancelled = True

    def refusal(self, header):
        """None if `/mcp` takes this Authorization header, or else the status, the code and the challenge."""
        approval, expires_at = self.access_tokens.get((header or "").removeprefix("Bearer "), (None, 0))
        if time.time() >= expires_at or approval.resource is None:
            return 401, -32000, 'scope="mcp offline_access"'
        if "mcp" not in approval.scope.split():
            return 403, -32000, 'error="insufficient_scope", scope="mcp"'
        return (401, -32001, 'error="invalid_token"') if approval.revoked else None

    def expire_access_tokens(self):
        self.access_tokens = {token: (approval, 0) for token, (approval, _) in self.access_tokens.items()}

    def revoke_all(self):
        for approval in self.approvals:
            approval.revoked = True

    def _fault_of(self, given):
        challenge = given.get("code_challenge", "")
        if given.get("code_challenge_method") != "S256" or len(challenge) != 43 or challenge in self._challenges:
            return "invalid_request"
        if not set(given.get("scope", "").split()) <= _SCOPES:
            return "invalid_scope"
        if given.get("resource", self.resource) != self.resource:
            return "invalid_target"
        return "access_denied" if self.declining else None

    def _redeem(self, given):
        if approval := self._redeemed.get(given.get("code")):
            approval.cancelled = True
        asked, expires_at = self._codes.pop(given.get("code"), ({}, 0))
        if time.time() > expires_at or any(asked[name] != given.get(name) for name in ("client_id", "redirect_uri")):
            raise OAuthRefusalError("invalid_grant")
        proof = base64.urlsafe_b64encode(hashlib.sha256(given.get("code_verifier", "").encode()).digest())
        if proof.decode().rstrip("=") != asked["code_challenge"]:
            raise OAuthRefusalError("invalid_grant") if self.later else OAuthRefusalError("invalid_request", 401)
        approval = Approval(asked["client_id"], asked.get("scope", ""), asked.get("resource") or given.get("resource"))
        self.approvals.append(approval)
        self._redeemed[given["code"]] = approval
        return self._issue(approval)

    def _refresh(self, given):
        token = given.get("refresh_token")
        approval = self.refresh_tokens.get(token)
        if approval is None or approval.revoked or approval.cancelled or approval.client_id != given["client_id"]:
            raise OAuthRefusalError("invalid_grant")
        if token not in self._successors:
            self.refreshes += 1
            self._successors[token] = (self._issue(approval), time.time(), given.get("scope"))
        elif time.time() - self._successors[token][1] >= self.grace_seconds:
            approval.cancelled = True
            raise OAuthRefusalError("invalid_grant")
        elif given.get("scope") != self._successors[token][2]:
            raise OAuthRefusalError("invalid_grant")
        return self._successors[token][0]

    def _issue(self, approval):
        access = ".".join(secrets.token_urlsafe(size) for size in (60, 420, 64))  # as long as the real JWT
        self.access_tokens[access] = (approval, time.time() + self.token_seconds)
        reply = {
            "access_token": access,
            "token_type": "Bearer",
            "expires_in": self.token_seconds,
            "expires_at": int(time.time() + self.token_seconds),
            "scope": approval.scope,
        }
        if "offline_access" in approval.scope.split():
            reply["refresh_token"] = secrets.token_urlsafe(24)
            self.refresh_tokens[reply["refresh_token"]] = approval
        return reply


def _without_port(uri):
    parts = urlsplit(uri)
    return parts.scheme, parts.hostname, parts.path

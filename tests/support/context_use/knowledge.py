"""What a Context Use server holds, and its tools. Each public method is the tool of that name."""

import base64
import hashlib
import json
import re
import secrets
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from tests.support.context_use.rules import DomainError, check_coverage, check_markdown, readable_id

CAPABILITY = "x-context-use-transfer-capability"


def _now():
    return datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


@dataclass
class Item:
    """A page, an entity or an asset."""

    address: str
    name: str
    fields: dict
    markdown: str = ""
    content: bytes = b""
    links: list = field(default_factory=list)
    revisions: list = field(default_factory=list)
    archived: bool = False
    published: bool = False
    created_at: str = field(default_factory=_now)
    updated_at: str = field(default_factory=_now)

    @property
    def kind(self):
        return self.address.split("/")[2]


class Knowledge:
    def __init__(self, origin, *, later):
        self.later = later
        self.transfer_origin = origin
        self.guide = "Search first. Keep one subject on a page."
        self.items = {}
        self.transfers = {}

    @property
    def guide_version(self):
        return base64.urlsafe_b64encode(hashlib.sha256(self.guide.encode()).digest()[:16]).decode().rstrip("=")

    def active(self, kind):
        return [item for item in self.items.values() if item.kind == kind and not item.archived]

    def read_hypermedia_curation_guide(self, given):
        return {"guide": self.guide, "guide_version": self.guide_version}

    def create_knowledge_page(self, given, author="mcp_client"):
        title, excerpt, links = check_markdown(given["markdown"], later=self.later)
        check_coverage(given.get("temporalCoverage"))
        self._check_links(links, f"context-use://page/{readable_id(title)}")
        page = self._add("page", title, given, "page_title_conflict", {"temporalCoverage": None})
        self._revise(page, given, title, excerpt, links, author)
        return {"address": page.address, "revisionNumber": 1}

    def update_knowledge_page(self, given, author="mcp_client"):
        title, excerpt, links = check_markdown(given["markdown"], later=self.later)
        page = self._get(given)
        check_coverage(given.get("temporalCoverage"))
        if given["expectedRevisionNumber"] != len(page.revisions):
            raise DomainError("revision_conflict", address=page.address, currentRevisionNumber=len(page.revisions))
        self._check_links(links, page.address)
        self._revise(page, given, title, excerpt, links, author)
        return {"revisionNumber": len(page.revisions)}

    def read_knowledge_page(self, given):
        page = self._get(given)
        linked = [self.items[address] for address in page.links]
        return self._summary(page) | {
            "markdown": page.markdown,
            "mentions": [self._summary(item) for item in linked if item.kind == "entity"],
            "references": [self._page_ref(item) for item in linked if item.kind == "page"],
            "backlinks": [self._page_ref(user) for user in self._users(page)],
            "recordReferences": [],
            "revisions": page.revisions[::-1][:10] if self.later else page.revisions[::-1],
        }

    def list_knowledge_pages(self, given):
        return self._list("knowledge_pages", self.active("page"), given, lambda p: p.fields["temporalCoverage"] or "")

    def create_entity(self, given):
        fields = {"description": given["description"].strip(), "entityType": given.get("entityType"), "isSelf": False}
        return {"address": self._add("entity", given["name"], given, "entity_name_conflict", fields).address}

    def update_entity(self, given):
        entity = self._get(given)
        entity.name, entity.updated_at = given["name"].strip(), _now()
        entity.fields |= {name: given[name] for name in ("description", "entityType") if name in given}
        return {}

    def read_entity(self, given):
        entity = self._get(given)
        return self._summary(entity) | {"pages": [self._summary(page) for page in self._users(entity)]}

    def list_entities(self, given):
        wanted = given.get("entityType", "all")
        entities = [e for e in self.active("entity") if wanted in ("all", e.fields["entityType"] or "untyped")]
        return self._list("entities", entities, given, lambda entity: entity.name)

    def create_asset_upload(self, given):
        return self._transfer("uploads", "PUT", given, {"content-type": "application/octet-stream"})

    def read_asset(self, given):
        asset = self._get(given)
        return self._asset(asset) | {
            "download": self._transfer("downloads", "GET", given, {}) if given.get("includeDownload") else None
        }

    def update_asset(self, given):
        self._get(given).name = given["name"].strip()
        return {}

    def list_assets(self, given):
        return self._list("assets", self.active("asset"), given, lambda asset: asset.updated_at)

    def archive_knowledge_page(self, given):
        item = self.items.get(given["address"])
        if item is None:
            raise DomainError("not_found")
        if item.published:
            raise DomainError("resource_published")
        if users := self._users(item):
            blockers = self._asset(item)["usages"] if item.kind == "asset" else list(map(self._page_ref, users))
            raise DomainError("resource_in_use", blockers=blockers)
        item.archived = True
        return {"archived": True, "address": item.address}

    archive_entity = archive_asset = archive_knowledge_page

    def read_record(self, given):
        raise DomainError("not_found")

    def search_hypermedia(self, given):
        terms = re.findall(r"[^\W_]+", given["query"].lower())
        types = given.get("resourceTypes", ["entity", "knowledge_page", "asset"])
        pattern = re.compile("|".join(rf"\b{term}" for term in terms) or r"\Z.")
        items = [item for kind in types for item in self.active(kind.removeprefix("knowledge_"))]
        hits = [item for item in items if pattern.search(f"{item.name} {item.markdown}".lower())]
        hits.sort(key=lambda item: -len(pattern.findall(item.name.lower())))
        limit, unknown = given.get("limit", 30), ("revisionNumber", "createdAt", "updatedAt", "isSelf", "sizeBytes")
        results = [
            {name: value for name, value in self._summary(item).items() if name not in unknown}
            | {"resourceType": item.kind.replace("page", "knowledge_page"), "matchExcerpt": None}
            for item in hits[:limit]
        ]
        return {"results": results, "truncated": len(hits) > limit}

    def take_transfer(self, path, secret):
        """The first request uses it up, even with the wrong secret."""
        expected, expires_at, given = self.transfers.pop(path, (None, 0, None))
        if secret != expected or time.time() > expires_at:
            raise DomainError("invalid_transfer_capability")
        return given

    def store_asset(self, given, content):
        fields = {"mediaType": "application/octet-stream", "extension": None, "sizeBytes": len(content)}
        asset = self._add("asset", given["name"], given, "asset_name_conflict", fields)
        asset.content = content
        return self._asset(asset)

    def _add(self, kind, name, given, conflict, fields):
        address = f"context-use://{kind}/{readable_id(name)}"
        if given.get("allowDuplicate"):
            address = f"context-use://{kind}/{readable_id(name)[:113].rstrip('-')}-{secrets.token_hex(3)}"
        if address in self.items:
            raise DomainError(conflict, allowDuplicateRetryAvailable=True)
        self.items[address] = Item(address, name.strip(), fields)
        return self.items[address]

    def _get(self, given):
        item = self.items.get(given["address"])
        if item is None or item.archived:
            raise DomainError("not_found")
        return item

    def _revise(self, page, given, title, excerpt, links, author):
        page.name, page.markdown, page.links, page.updated_at = title, given["markdown"], links, _now()
        coverage = given.get("temporalCoverage", page.fields["temporalCoverage"])
        number = len(page.revisions) + 1
        page.fields = {"excerpt": excerpt, "temporalCoverage": coverage, "revisionNumber": number}
        page.revisions.append(
            {
                "revisionNumber": number,
                "title": title,
                "temporalCoverage": coverage,
                "author": {"kind": author, "name": author},
                "createdAt": page.updated_at,
            }
        )

    def _check_links(self, links, itself):
        for address in links:
            if address != itself and (address not in self.items or self.items[address].archived):
                raise DomainError("link_target_not_found", target=address)

    def _users(self, item):
        return [page for page in self.active("page") if item.address in page.links and page is not item]

    def _summary(self, item):
        summary = {
            "address": item.address,
            "readableId": item.address.rpartition("/")[2],
            "title" if item.kind == "page" else "name": item.name,
            "createdAt": item.created_at,
            "updatedAt": item.updated_at,
            **item.fields,
        }
        if self.later:
            public = item.published or None
            summary["publication"] = {"publicId": public and "public", "publishedAt": public and item.created_at}
        return summary

    def _page_ref(self, page):
        return {"address": page.address, "page": self._summary(page), "fragment": None}

    def _asset(self, asset):
        usages = [{"kind": "page", "page": self._summary(p), "presentation": "attachment"} for p in self._users(asset)]
        return self._summary(asset) | {"usages": usages, "depicts": []}

    def _list(self, name, items, given, earlier_order):
        items = sorted(items, key=(lambda item: item.updated_at) if self.later else earlier_order, reverse=self.later)
        start = 0
        if cursor := given.get("cursor"):
            try:
                position = json.loads(base64.urlsafe_b64decode(cursor + "=="))
                start = {name: position["offset"]}[position["list"]]
            except (ValueError, KeyError):
                raise DomainError("invalid_cursor") from None
        end = start + given.get("limit", 30)
        following = base64.urlsafe_b64encode(json.dumps({"version": 1, "list": name, "offset": end}).encode())
        return {
            "items": [self._summary(item) for item in items[start:end]],
            "total": len(items),
            "nextCursor": following.decode().rstrip("=") if end < len(items) else None,
        }

    def _transfer(self, direction, method, given, headers):
        path, secret = f"/mcp/asset-transfers/{direction}/{secrets.token_urlsafe(32)}", secrets.token_urlsafe(32)
        self.transfers[path] = (secret, time.time() + 300, given)
        return {
            "method": method,
            "url": self.transfer_origin + path,
            "requiredHeaders": {CAPABILITY: secret, **headers},
            "expiresAt": datetime.fromtimestamp(time.time() + 300, UTC).isoformat(),
            "instructions": "Send the request once, with these headers.",
        }

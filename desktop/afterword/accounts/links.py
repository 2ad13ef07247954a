"""The entities and assets that our pages link to: found or made once, and archived when nothing uses them."""

import asyncio
from functools import partial
from pathlib import Path

from afterword.accounts import transfers
from afterword.accounts.addresses import address_of
from afterword.accounts.context import SyncContext
from afterword.accounts.entries import File, entity_key
from afterword.accounts.errors import RefusedError, suppress_refusal
from afterword.accounts.schemas import Asset, Entity, Hit, Listing, Resource, Shape, Transfer
from afterword.domain.memories import SubjectKind
from afterword.store import account_links
from afterword.store.database import Row
from afterword.text.digests import digest
from afterword.text.display import shorten

# Any of the person's computers may archive an entity that still has this description, once no page mentions it.
DESCRIPTION = "Named in notes kept by Afterword."

_NAME_UNITS = 160
_UNUSED = "No longer used by Afterword"


class Links:
    """Lasts for one sync."""

    def __init__(self, sync: SyncContext) -> None:
        self._sync = sync
        self._assets: list[Asset] | None = None

    async def assets(self) -> dict[str, str]:
        """The address of each uploaded file, by its SHA-256."""
        rows = await self._sync.rows("account_links", "kind = 'asset' AND address NOT NULL")
        return {row["key"]: row["address"] for row in rows}

    async def entity(self, name: str, kind: SubjectKind) -> str:
        key, name = entity_key(name), _fitted(name)
        if linked := await self._sync.rows("account_links", "kind = 'entity' AND key = ? AND address NOT NULL", key):
            return str(linked[0]["address"])
        hits = await self._sync.server.search(name, "entity")
        address = next((hit.address for hit in hits if _is_same(hit, name, kind)), None)
        if address is None:
            await self._store("entity", key, entity_key(name), None)
            address = await self._create_entity(name, kind)
        await self._store("entity", key, entity_key(name), address)
        return address

    async def upload(self, file: File, path: Path, on_sent: transfers.OnSent, *, clashed: bool = False) -> bool:
        """Return False if the server had it already, as it may after an upload whose reply was lost."""
        name, server = _fitted(file.name) or "File", self._sync.server
        likeness = digest(name, file.size)
        address = await self._find_asset(file.sha256, likeness)
        await self._store("asset", file.sha256, likeness, address)
        if address:
            return False
        # A clash of names shows only after the last byte, so avoid those that we can foresee.
        taken = clashed or any(asset.address == address_of("asset", name) for asset in await self._listed_assets())
        try:
            with await asyncio.to_thread(path.open, "rb") as content:
                transfer = await server.write(
                    "create_asset_upload", Transfer, "Uploaded by Afterword", name=name, allowDuplicate=taken
                )
                asset = await transfers.upload(server.server, transfer, content, file.size, on_sent)
        except RefusedError as error:
            if clashed or error.code != "asset_name_conflict":
                raise
            self._assets = None
            return await self.upload(file, path, on_sent, clashed=True)
        (await self._listed_assets()).append(asset)
        await self._store("asset", file.sha256, likeness, asset.address)
        return True

    async def note_missing(self, address: str) -> bool:
        """It was archived, so the next page that needs it gets another. Return whether it was one of ours."""
        self._assets = None
        async with self._sync.database.transaction() as tx:
            return await account_links.remove_answered(tx, self._sync.account_id, address)

    async def release(self, link: Row, *, lines_remain: bool) -> None:
        """Archive what we made, unless others use it. With `lines_remain`, its user may still be a line of ours."""
        kind = link["kind"]
        made = await (self._made_entity(link) if kind == "entity" else self._made_asset(link))
        held = False
        if made and (made.published or made.users):
            held = made.published or lines_remain
        elif made:
            with suppress_refusal("not_found", "resource_in_use"):
                await self._sync.server.write(f"archive_{kind}", Shape, _UNUSED, address=made.address)
        if not (held and link["held"]):
            async with self._sync.database.transaction() as tx:
                await account_links.release(tx, self._sync.account_id, kind, link["key"], held=held)

    async def _create_entity(self, name: str, kind: SubjectKind) -> str:
        fields = {"name": name, "description": DESCRIPTION, "entityType": kind.value}
        create = partial(self._sync.server.write, "create_entity", Resource, "Added by Afterword", **fields)
        with suppress_refusal("entity_name_conflict"):
            return (await create()).address
        # Search can miss a name, and a second create with `allowDuplicate` would make a second entity.
        entities = await self._sync.server.list_all("list_entities", Listing[Entity])
        same = next((entity for entity in entities if _is_same(entity, name, kind)), None)
        return (same or await create(allowDuplicate=True)).address

    async def _made_entity(self, link: Row) -> Entity | None:
        address = link["address"]
        if address is None:
            entities = await self._sync.server.list_all("list_entities", Listing[Entity])
            alike = (e for e in entities if entity_key(e.name) == link["likeness"] and e.description == DESCRIPTION)
            address = next((entity.address for entity in alike), None)
        entity = await self._sync.server.read("read_entity", Entity, address) if address else None
        return entity if entity and entity.description == DESCRIPTION else None

    async def _made_asset(self, link: Row) -> Asset | None:
        address = link["ours"] and (link["address"] or await self._find_asset(link["key"], link["likeness"]))
        return await self._sync.server.read("read_asset", Asset, address) if address else None

    async def _find_asset(self, sha256: str, likeness: str) -> str | None:
        """The server tells no hash, so we download those of the same name and size."""
        for listed in await self._listed_assets():
            origin, size = self._sync.server.server, listed.size_bytes
            if digest(listed.name, size) == likeness:
                asset = await self._sync.server.read("read_asset", Asset, listed.address, includeDownload=True)
                if asset and asset.download and await transfers.sha256_of(origin, asset.download, size) == sha256:
                    return listed.address
        return None

    async def _listed_assets(self) -> list[Asset]:
        if self._assets is None:
            self._assets = await self._sync.server.list_all("list_assets", Listing[Asset])
        return self._assets

    async def _store(self, kind: str, key: str, likeness: str, address: str | None) -> None:
        async with self._sync.database.transaction() as tx:
            await account_links.put(tx, self._sync.account_id, kind, key, likeness, address)


def _is_same(found: Hit | Entity, name: str, kind: SubjectKind) -> bool:
    return entity_key(found.name) == entity_key(name) and found.entity_type in (None, kind)


def _fitted(name: str) -> str:
    """The server counts a name's length in UTF-16 units."""
    fitted = shorten(name, _NAME_UNITS)
    return fitted if len(fitted.encode("utf-16-le")) <= 2 * _NAME_UNITS else shorten(name, _NAME_UNITS // 2)

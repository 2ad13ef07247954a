"""The parts of the server's replies that we use. Versions of it differ, so every other field is ignored."""

from datetime import datetime
from typing import Annotated, Generic, TypeVar

from pydantic import AliasPath, BaseModel, BeforeValidator, ConfigDict, Field, InstanceOf
from pydantic.alias_generators import to_camel

from afterword.accounts.page_text import PageText

# Addresses go into Markdown, so they are held to the server's own rule.
Address = Annotated[str, Field(pattern=r"^context-use://[a-z]+/[a-z0-9-]{1,120}$")]


class Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, hide_input_in_errors=True)


class Publication(Shape):
    published_at: str | None = None


class Resource(Shape):
    address: Address
    publication: Publication | None = None

    @property
    def published(self) -> bool:
        return bool(self.publication and self.publication.published_at)


class PageSummary(Resource):
    title: str
    revision_number: int


class Revision(Shape):
    revision_number: int
    author: str = Field(validation_alias=AliasPath("author", "kind"))


def _parsed(markdown: object) -> PageText | None:
    return PageText.parse(markdown) if isinstance(markdown, str) else None


class Page(PageSummary):
    text: Annotated[InstanceOf[PageText], BeforeValidator(_parsed)] = Field(alias="markdown")
    temporal_coverage: str | None = None
    updated_at: datetime
    revisions: list[Revision] = Field(default_factory=list)

    def only_owner_edited_since(self, revision: int) -> bool:
        return {r.author for r in self.revisions if r.revision_number > revision} == {"owner"}


class Entity(Resource):
    name: str
    description: str = ""
    entity_type: str | None = None
    users: list[object] = Field(default_factory=list, alias="pages")


class Transfer(Shape):
    url: str
    required_headers: dict[str, str] = Field(repr=False)


class Asset(Resource):
    name: str
    size_bytes: int
    users: list[object] = Field(default_factory=list, alias="usages")
    download: Transfer | None = None


class Hit(Resource):
    title: str = ""
    name: str = ""
    entity_type: str | None = None


class Hits(Shape):
    results: list[Hit]


class Guide(Shape):
    version: str = Field(alias="guide_version")


class Written(Shape):
    revision_number: int


class Created(Written):
    address: Address


Item = TypeVar("Item", bound=Resource)


class Listing(Shape, Generic[Item]):
    items: list[Item]
    total: int
    next_cursor: str | None = None

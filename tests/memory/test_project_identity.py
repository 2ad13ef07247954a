"""Which folders are one project, on real repositories."""

import shutil

import pytest

from afterword.domain.review import Origin
from afterword.domain.time import now, to_iso
from afterword.memory.project_splitting import split_options, split_project
from afterword.memory.repositories import remote_names
from tests.support.agents import briefing, grant, keep
from tests.support.captured import scan
from tests.support.curators import MarkedCurator
from tests.support.repositories import clone, git, init
from tests.support.talk import learn, say, teach, turn
from tests.support.transcripts import ClaudeCodeSession, CodexSession

WEB, API = "https://example.org/acme/web.git", "https://example.org/birch/api.git"


async def said_in(app):
    """Each project's messages, without the projects' names."""
    rows = await app.database.all(
        "SELECT c.project_id, m.text FROM messages m JOIN conversations c ON c.id = m.conversation_id ORDER BY m.id"
    )
    return sorted(sorted(text for other, text in rows if other == project) for project in {row[0] for row in rows})


async def talk(app, text, folder):
    await say(app, turn(text, to_iso(now()), cwd=str(folder), conversation=text))


async def store_as_released(app, folder, *remotes):
    async with app.database.transaction() as tx:
        project_id = await tx.insert("projects", {"name": folder.name, "folder": str(folder)})
        for key in (f"git:{folder}/.git", *(f"remote:{remote}" for remote in remotes), f"root:{folder}"):
            await tx.insert("project_keys", {"key": key, "project_id": project_id})
    return project_id


SAME = [
    ("https://github.com/acme/web", "git@github.com-work:acme/web.git", "ssh://git@ssh.github.com:443/acme/web.git"),
    ("https://www.github.com/Acme/Site/", "work:acme/site", "git@included:acme/site.git", "gh:acme/site"),
    ("https://gitlab.com/a/b/c.git", "git@gitlab.com:a/b/c.git", "ssh://git@altssh.gitlab.com:443/a/b/c"),
    ("https://git.example.org:8443/a/b", "ssh://git@git.example.org:2222/a/b.git"),
    ("https://me@bitbucket.org/a/b.git", "git@bitbucket.org:a/b.git", "ssh://git@altssh.bitbucket.org:443/a/b"),
    ("https://code.example.org/scm/key/b.git", "ssh://git@code.example.org:7999/key/b.git"),
    (
        "https://org@dev.azure.com/org/My%20Team/_git/web",
        "git@ssh.dev.azure.com:v3/org/My%20Team/web",
        "https://org.visualstudio.com/DefaultCollection/My Team/_git/web",
        "org@vs-ssh.visualstudio.com:v3/org/My%20Team/web",
    ),
    ("https://dev.azure.com/org/_git/web", "git@ssh.dev.azure.com:v3/org/web/web"),
    ("tunnel-a:acme/web",),
    ("tunnel-b:acme/web",),
    ("git@github-unknown:acme/web",),
    ("https://github.com-mirror.example.org/acme/web",),
]


def test_each_address_of_a_repository_has_one_name_and_no_other_has_it(user_home):
    (user_home / ".ssh" / "conf.d").mkdir(parents=True)
    (user_home / ".ssh" / "conf.d" / "a").write_text("Host included\n  HostName=ssh.github.com\n")
    (user_home / ".ssh" / "config").write_bytes(
        b'\xef\xbb\xbfInclude conf.d/* config\r\nHost home work # mine\r\n\thostname "github.com"\r\n'
        b"Host tunnel-*\r\n HostName localhost\r\nMatch exec true\r\n HostName other.example.org\r\n"
    )
    (user_home / ".gitconfig").write_text('[url "git@github.com:"]\n\tinsteadOf = gh:\n')
    names = [{remote_names(url)[0] for url in urls} for urls in SAME]
    assert [len(group) for group in names] == [1] * len(SAME)
    assert len(set.union(*names)) == len(SAME)


async def test_a_remote_that_was_stored_as_its_alias_is_known_in_any_form(app, tmp_path):
    stored = await store_as_released(app, tmp_path / "gone", "github.com-work/acme/web")
    for name, url in (("a", "https://github.com/acme/web"), ("b", "git@github.com-work:acme/web.git")):
        assert (await app.projects.find(init(tmp_path / name, url))).id == stored


async def test_two_stored_projects_of_one_remote_stay_two_and_a_merge_is_offered(app, cli, tmp_path):
    first, second = init(tmp_path / "a", "https://github.com/acme/web"), init(tmp_path / "b", "github.com-x:acme/web")
    await store_as_released(app, first, "github.com/acme/web")
    await store_as_released(app, second, "github.com-x/acme/web")
    await talk(app, "one", first)
    await talk(app, "two", second)
    assert await said_in(app) == [["one"], ["two"]]
    assert "b: It has the same remote as a. If they are one, run `afterword projects merge p2 p1`" in " ".join(
        cli.run("projects").stdout.split()
    )


@pytest.mark.parametrize("first", [WEB, None])
async def test_two_repositories_in_turn_in_one_folder_are_two_projects(app, tmp_path, first):
    review = clone(first, tmp_path / "review") if first else init(tmp_path / "review")
    await talk(app, "first", review)
    await talk(app, "second", clone(API, review))
    await talk(app, "second, elsewhere", clone(API, tmp_path / "api"))
    shutil.rmtree(review)
    await talk(app, "second, read late", review)
    assert await said_in(app) == [["first"], ["second", "second, elsewhere", "second, read late"]]


async def test_a_stored_project_is_not_joined_by_the_next_clone_in_its_folder(app, tmp_path):
    stored = await store_as_released(app, tmp_path / "review", "example.org/acme/web")
    assert (await app.projects.find(clone(WEB, tmp_path / "review"))).id == stored
    git(tmp_path / "review", "remote", "set-url", "origin", "https://example.org/acme/renamed")
    assert (await app.projects.find(tmp_path / "review")).id == stored
    assert await app.projects.find(clone(API, tmp_path / "review")) is None


async def test_a_new_address_or_a_fresh_clone_is_the_same_project(app, tmp_path):
    await talk(app, "one", shop := init(tmp_path / "shop", WEB))
    git(shop, "remote", "set-url", "origin", "https://example.org/acme/renamed")
    await talk(app, "two", shop)
    await talk(app, "zed", clone(WEB, shop))
    assert await said_in(app) == [["one", "two", "zed"]]


async def test_what_is_read_after_the_folder_was_reused_goes_to_the_repository_of_its_time(app, tmp_path, user_home):
    await talk(app, "known", review := clone(WEB, tmp_path / "review"))
    ClaudeCodeSession(user_home, review).user("late")
    CodexSession(user_home, review, git={"repository_url": WEB}).user("noted", "2026-01-01T00:00:00Z")
    ClaudeCodeSession(user_home, clone(API, review)).user("second")
    await scan(app, "claude-code", "codex")
    assert await said_in(app) == [["known", "late", "noted"], ["second"]]


@pytest.fixture
async def joined(app, tmp_path):
    """As the release left them."""
    app.curator = MarkedCurator()
    review = clone(API, tmp_path / "review")
    await store_as_released(app, review, "example.org/acme/web", "example.org/birch/api")
    said = {"cwd": str(review), "conversation": "web"}
    await teach(app, turn("Project: Uses pnpm.", **said), turn("Project: Tabs in Makefiles.", **said))
    said = {"cwd": str(review), "conversation": "api", "when": to_iso(now())}
    await teach(app, turn("Project: Uses cargo.", **said), turn("Project: Tabs in Makefiles.", **said))
    await learn(app, turn("Project: Ships on Fridays.", cwd=str(review), conversation="web"))
    await keep(app, "Reviews take a day", review)
    return review


async def test_a_split_takes_the_former_repository_with_all_that_came_of_it(app, cli, joined, tmp_path):
    cli.run("rules", "add", "ignore", "--about", "sending", "--project", joined)
    asked = cli.run("projects", "split", "review", code=2).stderr
    assert "example.org/acme/web" in asked
    assert "review keeps 1 of 2 conversations" in asked
    new = cli.json("projects", "split", "review", "--yes")
    assert (new["name"], new["remotes"], new["conversations"]) == ("web", ["example.org/acme/web"], 1)
    web, api = clone(WEB, tmp_path / "web"), clone(API, tmp_path / "api")
    held = [{m["text"] for m in cli.json("memories", "--project", folder)["memories"]} for folder in (web, api)]
    assert held == [{"Uses pnpm", "Tabs in Makefiles"}, {"Uses cargo", "Tabs in Makefiles", "Reviews take a day"}]
    assert "pnpm" not in cli.run("recall", "pnpm", "--project", api).stdout
    (waiting,) = await app.database.all("SELECT project_id, key FROM changes WHERE state = 'waiting'")
    assert (waiting["project_id"], waiting["key"].split()[-1]) == (2, "2")
    assert [rule.project.name for rule in await app.rules.all()] == ["review", "web"]
    cli.run("forget", "--project", new["id"], "--yes")
    assert {m.text for m in await app.memories.page()} == held[1]


async def test_a_split_can_take_the_repository_that_is_in_the_folder(app, cli, joined):
    cli.run("projects", "split", "review", "--remote", "example.org/other", code=1)
    cli.run("projects", "split", "review", "--before", "soon", code=2)
    cli.run("projects", "split", "review", "--remote", "git@example.org:birch/api", "--conversation", "api", "--yes")
    assert (await app.projects.find(joined)).name == "api"


async def test_a_merge_undoes_a_split(app, cli, joined):
    before, project = await said_in(app), await app.projects.find(joined)
    await split_project(app.database, project, (await split_options(app.database, project)).suggested, Origin.SCRIPT)
    assert await said_in(app) != before
    cli.run("projects", "merge", "web", "review")
    assert (await said_in(app), await app.memories.count()) == (before, 4)


async def test_an_agent_in_a_submodule_gets_the_memories_of_the_repository_around_it(app, cli, tmp_path):
    shop, library = init(tmp_path / "shop"), init(tmp_path / "library")
    git(shop, "submodule", "add", library, "vendor/library")
    await keep(app, "Deploys need two reviews", shop)
    await keep(app, "The parser is generated", shop / "vendor" / "library")
    await grant(app)
    told = await briefing(app, shop / "vendor" / "library")
    assert "two reviews" in told
    assert "is generated" in told
    assert "two reviews" in cli.run("recall", "deploys reviews", "--project", shop / "vendor" / "library").stdout
    for number, other in enumerate((library, init(shop / "unrelated"))):
        assert "two reviews" not in await briefing(app, other, f"other {number}")


@pytest.mark.parametrize("evidence", ["git, known", "git, beside", "git, same scan", "hook", "remote"])
async def test_a_removed_worktree_is_joined_by_evidence(app, tmp_path, user_home, evidence):
    shop = init(tmp_path / "shop", WEB)
    tree = tmp_path / ("fix" if evidence == "git, beside" else "elsewhere/fix")
    git(shop, "worktree", "add", tree)
    if evidence == "git, known":
        await app.projects.ensure(shop)
    if evidence == "hook":
        await grant(app)
        await briefing(app, tree)
    shutil.rmtree(tree)
    if evidence in ("hook", "remote"):
        git(shop, "worktree", "prune")
    if evidence == "git, same scan":
        await say(app, turn("in the tree", cwd=str(tree)), turn("in the shop", cwd=str(shop)))
    else:
        CodexSession(user_home, tree, git={"repository_url": WEB if evidence == "remote" else ""}).user("in the tree")
        await scan(app, "codex")
        await talk(app, "in the shop", shop)
    assert await said_in(app) == [["in the shop", "in the tree"]]


async def test_a_name_alone_only_offers_a_merge(app, tmp_path):
    await talk(app, "shop", init(tmp_path / "shop"))
    for name in ("shop-fix", "shopping"):
        await talk(app, name, tmp_path / name)
    offered = {
        state.project.name: state.suggestion and state.suggestion.into.name for state in await app.projects.states()
    }
    assert offered == {"shop": None, "shop-fix": "shop", "shopping": None}


async def test_a_repository_is_not_joined_with_one_that_has_gone_from_inside_it(app, tmp_path):
    await talk(app, "inner", inner := init(init(tmp_path / "outer") / "inner"))
    shutil.rmtree(inner)
    await talk(app, "inner, late", inner)
    await talk(app, "outer", tmp_path / "outer")
    assert await said_in(app) == [["inner", "inner, late"], ["outer"]]


@pytest.mark.parametrize("dotfiles", [False, True])
async def test_the_home_folder_is_no_project(app, user_home, dotfiles):
    if dotfiles:
        init(user_home)
    for folder in (user_home, "~", "/", "/Users/nobody-here", "C:\\Users\\alex\\"):
        await talk(app, f"in {folder}", folder)
    assert [len(texts) for texts in await said_in(app)] == [5]
    assert await app.projects.all() == []


async def test_memories_that_were_stored_for_the_home_folder_are_still_served_there(app, user_home):
    await keep(app, "Backups go to the NAS", user_home)
    await grant(app)
    assert "NAS" in await briefing(app, user_home)

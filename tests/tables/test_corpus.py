"""Real files from public projects."""

import json

import pytest

from singletable.tables.selection import select_table
from singletable.tables.sources import read_tables
from tests.tables.sources import indexes, unresolved_parts

MUSIC = "Artist (S) / SongTitle (S)"
SCORES = "UserId (S) / GameTitle (S)", {"GameTitleIndex": "GSI GameTitle (S) / TopScore (N): INCLUDE UserId"}
FACTS = {
    ("awscli-table-description-gsi-active.json", "MusicCollection"): (
        MUSIC,
        {
            "AlbumTitle-index": "GSI AlbumTitle (S): ALL",
            "AlbumTitleIndex": "LSI Artist (S) / AlbumTitle (S): INCLUDE Genre, Year",
        },
    ),
    ("awscli-table-description-gsi-creating.json", None): (MUSIC, {"AlbumTitle-index": "GSI AlbumTitle (S): ALL"}),
    ("cdk-multi-attribute-keys.template.json", "cdk-test-compound"): (
        "pkey (N)",
        {
            "IndexA": "GSI PK1 (S) + PK2 (N) / SK1 (S) + SK2 (N): INCLUDE bar",
            "IndexB": "GSI baz (S) / bar (S) + foo (N): INCLUDE blah",
        },
    ),
    ("cfn-global-table.yml", "MyGlobalTable"): (
        "Album (S) / Artist (S)",
        {
            "myGSI": "GSI Sales (N) / Artist (S): INCLUDE Album, NumberOfSongs",
            "myGSI2": "GSI NumberOfSongs (N) / Sales (N): INCLUDE Album, Artist",
        },
    ),
    ("cfn-secondary-indexes.yaml", "TableOfBooks"): (
        "Category (S) / Title (S)",
        {"LanguageIndex": "LSI Category (S) / Language (S): KEYS_ONLY", "TitleIndex": "GSI Title (S): KEYS_ONLY"},
    ),
    ("pulumi-stack-export.json", "basic-dynamodb-table"): SCORES,
    ("sam-appsync-single-table.yaml", None): ("PK (S) / SK (S)", {"ParentGSI": "GSI parentPK (S) / parentSK (S): ALL"}),
    ("sam-thatblog.yaml", None): (
        "pk (S) / sk (S)",
        {"gs1": "GSI gs1pk (S) / gs1sk (S): KEYS_ONLY"}
        | {f"ls{n}": f"LSI pk (S) / ls{n}sk (S): KEYS_ONLY" for n in range(1, 6)},
    ),
    ("serverless-apigw-dynamodb.yml", "Music"): ("id (S)", {"Artist-Index": "GSI artist (S): INCLUDE album"}),
    ("terraform-state-v4.json", "GameScores"): SCORES,
    ("terraform-state-v4.json", "aws_dynamodb_table.example"): ("TestTableHashKey (S)", {}),
    ("tofu-show.json", "file_metadata"): (
        "file_id (S) / timestamp (N)",
        {"status-index": "GSI status (S) / timestamp (N): ALL"},
    ),
}


def table_in(corpus, file, resource=None, **parameters):
    return select_table(read_tables(corpus / "tables" / file, parameters), resource)


@pytest.mark.parametrize(("file", "resource"), FACTS)
def test_keys_indexes_and_lines(corpus, file, resource):
    observed = table_in(corpus, file, resource)
    assert (str(observed.key), indexes(observed)) == FACTS[file, resource]
    assert observed.unresolved == () and observed.assumed == {}
    assert observed.ttl == ("expiresAt" if file == "sam-thatblog.yaml" else None)
    assert observed.shows_ttl == (observed.step == 0) == (not file.startswith("awscli"))
    lines = (corpus / "tables" / file).read_text().split("\n")
    assert all(index.name in lines[index.at.line - 1] for index in observed.indexes)


def test_index_states(corpus):
    files = [f"awscli-table-description-gsi-{state}.json" for state in ("active", "creating")]
    assert [table_in(corpus, file).index_named("AlbumTitle-index").ready for file in files] == [True, False]


def test_a_template_made_of_parameters(corpus):
    file = "cfn-conditional-indexes.yaml"
    assert unresolved_parts(table_in(corpus, file)) == ["key"]
    plain = table_in(corpus, file, PartitionKeyName="id")
    assert (str(plain.key), plain.indexes, plain.unresolved, plain.recovery) == ("id (S)", (), (), True)
    full = table_in(
        corpus,
        file,
        PartitionKeyName="id",
        SortKeyName="at",
        Attribute1Name="owner",
        Index2PartitionKeyName="owner",
        Index2SortKeyName="at",
        Index2ProjectionType="KEYS_ONLY",
        LocalIndex3SortKeyName="owner",
        TimeToLiveAttributeName="expires",
    )
    assert (str(full.key), full.ttl, full.unresolved) == ("id (S) / at (N)", "expires", ())
    assert indexes(full) == {
        "Index-owner-at": "GSI owner (S) / at (N): KEYS_ONLY",
        "LocalIndex-id-owner": "LSI id (S) / owner (S): ALL",
    }


def test_declared_tables_come_back_as_they_were(corpus):
    paths = sorted(corpus.glob("electrodb/*.table.json"))
    assert paths
    for path in paths:
        written, table = json.loads(path.read_text()), read_tables(path)[0].table.to_create_table()
        assert table["KeySchema"] == written["KeySchema"]
        for kind in ("GlobalSecondaryIndexes", "LocalSecondaryIndexes"):
            keys = [{one["IndexName"]: one["KeySchema"] for one in side.get(kind, ())} for side in (table, written)]
            assert keys[0] == keys[1]

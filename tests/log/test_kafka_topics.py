"""Topics and rights, on a broker that creates any topic it is asked about, as one with default settings does."""

import secrets

import pytest
from aiokafka.admin import NewTopic, RecordsToDelete
from aiokafka.protocol.admin import CreateAclsRequest
from aiokafka.structs import TopicPartition

from boards.errors import ConfigError, Unavailable
from rankcast.runtime.connections import kafka_cluster
from rankcast.runtime.settings import read_settings
from tests.harness import Stack, eventually, eventually_async, free_port
from tests.harness.kafka import Broker
from tests.harness.servers import short_folder
from tests.http.calls import rank
from tests.log.logs import read, score_log

PASSWORD = secrets.token_hex(12)
FOR_EVER = {"retention.ms": "-1"}
TOPIC, GROUP, PREFIXED, ALLOW = 2, 3, 4, 3  # as Kafka's protocol numbers them
OPERATIONS = {"Read": 3, "Write": 4, "Create": 5, "Delete": 6, "DescribeConfigs": 10}


@pytest.fixture(scope="module")
def broker():
    """`address` lets anyone do anything. At `guarded`, the user rankcast has only the rights that it is granted."""
    port = free_port()
    login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_rankcast="{PASSWORD}";'
    settings = {
        "auto.create.topics.enable": "true",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "listener.name.guarded.sasl.enabled.mechanisms": "PLAIN",
        "listener.name.guarded.plain.sasl.jaas.config": login,
    }
    with short_folder() as folder:
        broker = Broker(folder / "kafka", {"GUARDED": ("SASL_PLAINTEXT", port)}, settings)
        broker.guarded = {
            "RANKCAST_KAFKA": f"127.0.0.1:{port}",
            "RANKCAST_KAFKA_SASL": "PLAIN",
            "RANKCAST_KAFKA_USERNAME": "rankcast",
            "RANKCAST_KAFKA_PASSWORD": PASSWORD,
        }
        try:
            yield broker.start()
        finally:
            broker.kill()


@pytest.fixture
def prefix():
    return f"t{secrets.token_hex(4)}"


@pytest.fixture
def env(broker, prefix):
    return {"RANKCAST_KAFKA": broker.address, "RANKCAST_KAFKA_PREFIX": prefix, "RANKCAST_PARTITIONS": "2"}


def create(broker, name, partitions, configs):
    broker.administer(lambda admin: admin.create_topics([NewTopic(name, partitions, 1, topic_configs=configs)]))


def topics(broker, prefix):
    """The partition count of each topic, by the end of its name."""
    described = broker.administer(lambda admin: admin.describe_topics())
    mine = [topic for topic in described if topic["topic"].startswith(prefix)]
    return {topic["topic"].removeprefix(f"{prefix}."): len(topic["partitions"]) for topic in mine}


def grant(broker, prefix, operations):
    async def send(admin):
        for resource, operation in [(GROUP, "Read"), *((TOPIC, operation) for operation in operations)]:
            acl = CreateAclsRequest(
                resource, f"{prefix}.", PREFIXED, "User:rankcast", "*", OPERATIONS[operation], ALLOW
            )
            await admin._send_request(acl)  # aiokafka has no call for it

    broker.administer(send)


async def test_asking_about_the_public_topic_does_not_create_it(broker, prefix, env):
    async with score_log(env) as log:
        assert await log.intake_backlog() == 0
        await log.check()
    assert topics(broker, prefix) == {"log": 2, "log-info": 1, "catalog": 1}


@pytest.mark.parametrize(
    ("topic", "partitions", "configs", "fix"),
    [
        ("log-info", 1, {}, "retention.ms=-1"),
        ("catalog", 1, FOR_EVER | {"cleanup.policy": "compact"}, "cleanup.policy=delete"),
        ("log", 2, FOR_EVER | {"retention.bytes": "1000000"}, "retention.bytes=-1"),
        ("log", 1, FOR_EVER, "--partitions 2"),
    ],
)
async def test_a_topic_that_would_lose_records_is_refused_with_its_fix(
    broker, prefix, env, topic, partitions, configs, fix
):
    create(broker, f"{prefix}.{topic}", partitions, configs)
    async with score_log(env) as log:
        with pytest.raises(ConfigError, match=f"--topic {prefix}.{topic} .*{fix}$"):
            await log.check()


async def test_a_compacted_public_topic_is_refused(broker, prefix, env):
    create(broker, f"{prefix}.scores", 1, {"cleanup.policy": "compact"})
    with pytest.raises(ConfigError, match=r"cleanup\.policy=delete"):
        await kafka_cluster(read_settings(env)).ensure_topic(f"{prefix}.scores", 12, {})


async def test_a_log_topic_that_was_made_beforehand_gives_the_log_its_partitions(broker, prefix, env):
    create(broker, f"{prefix}.log", 3, FOR_EVER)
    del env["RANKCAST_PARTITIONS"]
    async with score_log(env) as log:
        assert (await log.info()).partitions == 3


async def test_a_log_whose_description_has_expired_is_described_again(broker, prefix, env):
    async with score_log(env) as log:
        await log.append([(1, b"unread")])
    expired = {TopicPartition(f"{prefix}.log-info", 0): RecordsToDelete(1)}
    broker.administer(lambda admin: admin.delete_records(expired))
    async with score_log(env) as log, log.reader(None) as reader:
        assert [delivery.data for delivery in await read(reader, await log.starts(), 1)] == [b"unread"]


@pytest.mark.parametrize("lost", [["log"], ["log", "log-info", "catalog"]])
async def test_a_running_process_makes_lost_topics_again_as_they_should_be(broker, prefix, env, lost):
    async with score_log(env) as log, log.reader("ledger") as reader:
        start = await log.ends()
        await log.append([(1, b"lost")] * 2)
        last = (await read(reader, start, 2))[-1]
        positions, seals = {1: last.offset + 1}, {1: last.seal}
        broker.administer(lambda admin: admin.delete_topics([f"{prefix}.{topic}" for topic in lost]))
        await eventually_async(lambda: log.gaps(positions, seals), 60, ignore=[Unavailable])
        await eventually_async(lambda: log.append([(1, b"new")]), 60, ignore=[Unavailable])
        resumed = await log.resume(positions, seals)
        assert resumed[1] > positions[1]
        assert [delivery.data for delivery in await read(reader, resumed, 1)] == [b"new"]
        await log.check()
    assert topics(broker, prefix) == {"log": 2, "log-info": 1, "catalog": 1}


async def test_the_documented_rights_are_enough_and_a_missing_one_is_named(broker, prefix, env):
    async def refused_for(call, error, words):
        with pytest.raises(error) as raised:
            await call()
        return words in str(raised.value)

    async with score_log(env | broker.guarded) as log:
        assert await refused_for(log.check, ConfigError, "Describe on the topic")
        grant(broker, prefix, ["Read", "Write"])
        await eventually_async(lambda: refused_for(log.check, ConfigError, "refused to create"))
        grant(broker, prefix, ["Create"])
        await eventually_async(lambda: refused_for(log.check, ConfigError, "DescribeConfigs"))
        grant(broker, prefix, ["DescribeConfigs"])
        start = await eventually_async(log.ends, ignore=[ConfigError])
        after = await log.append([(0, b"result")])
        await log.publish([b"board"])
        async with log.reader("ledger") as reader, log.catalog_reader() as catalog:
            assert len(await read(reader, start, 1)) == len(await catalog.read()) == 1
        assert await refused_for(lambda: log.trim(after), Unavailable, "denied")
        grant(broker, prefix, ["Delete"])

        async def trimmed():
            await log.trim(after)
            assert (await log.starts())[0] == after[0]

        await eventually_async(trimmed, ignore=[Unavailable])


async def test_a_broker_that_refuses_the_password_is_not_said_to_be_out_of_reach(broker, env):
    async with score_log(env | broker.guarded | {"RANKCAST_KAFKA_PASSWORD": "wrong"}) as log:
        with pytest.raises(Unavailable, match="check the authentication"):
            await log.check()
    async with score_log(env | {"RANKCAST_KAFKA": f"127.0.0.1:{free_port()}"}) as log:
        with pytest.raises(Unavailable, match="cannot be reached"):
            await log.check()


def test_periods_close_without_the_right_to_delete_records(broker, prefix, env):
    grant(broker, prefix, OPERATIONS.keys() - {"Delete"})
    env |= broker.guarded | {"RANKCAST_LOG_KEEP_SECONDS": 0, "RANKCAST_CLOSE_AFTER_SECONDS": 0}
    with Stack('[boards.league]\nwindows = ["monthly"]', env=env) as stack:
        rank(stack, {"ada": 1})
        eventually(lambda: "Kafka denied" in stack["ledger"].output, 60)
        rank(stack, {"ada": 1}, occurred_at="2025-01-05T00:00:00Z")
        eventually(lambda: stack.http.get("/v1/leaderboards/league:2025-01").json()["status"] == "final", 60)

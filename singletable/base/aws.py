"""boto3 sessions with its usual settings, and its errors as one-line InputErrors. boto3 is imported on first use."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from singletable.base.errors import InputError

_BAD_CREDENTIALS = (
    "ExpiredToken",
    "ExpiredTokenException",
    "InvalidClientTokenId",
    "InvalidSignatureException",
    "UnrecognizedClientException",
)


@dataclass(frozen=True, slots=True)
class Connection:
    """The settings for reaching AWS. What is None is left to boto3: the environment, then its config files."""

    profile: str | None = None
    region: str | None = None
    endpoint_url: str | None = None

    def for_table(self, table: str) -> "Connection":
        """A table's ARN names its Region, which comes before the environment's."""
        region = table.split(":")[3] if table.startswith("arn:") and table.count(":") >= 5 else None
        if region and self.region not in (None, region):
            raise InputError(f"--region is {self.region}, but the table {table} is in {region}; leave --region out")
        return replace(self, region=region or self.region)

    def client(self, service: str, **config: Any) -> Any:
        """`config` overrides fields of botocore's Config, which by default gives up on an endpoint within seconds."""
        try:
            import boto3
            from botocore.config import Config
        except ImportError:
            raise InputError('a live table needs boto3: pip install "singletable[aws]"') from None
        # boto3's own default for DynamoDB is ten attempts of a minute each.
        prompt = Config(connect_timeout=3, read_timeout=10, retries={"mode": "standard", "total_max_attempts": 3})
        with reporting_errors():
            session: Any = boto3.Session(profile_name=self.profile, region_name=self.region)
            try:
                return session.client(service, endpoint_url=self.endpoint_url, config=prompt.merge(Config(**config)))
            except ValueError as error:
                raise InputError(f"{error}; an endpoint looks like http://localhost:8000") from None


def error_code(error: Exception) -> str:
    """Empty unless AWS answered."""
    return str((getattr(error, "response", None) or {}).get("Error", {}).get("Code", ""))


@contextmanager
def reporting_errors(client: Any = None, table: str | None = None) -> Iterator[None]:
    """Turns what botocore raises inside into an InputError. The client and the table's name make it more exact."""
    from botocore import exceptions
    from botocore.parsers import ResponseParserError

    try:
        yield
    except exceptions.ClientError as error:
        raise InputError(_one_line(_refusal(error, client, table))) from None
    except exceptions.NoCredentialsError:
        raise InputError("no AWS credentials were found; sign in, or pass --profile") from None
    except exceptions.NoRegionError:
        raise InputError("no AWS Region is set; pass --region, or set AWS_DEFAULT_REGION") from None
    except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
        raise InputError(_one_line(f"cannot reach AWS: {error}")) from None
    except (exceptions.BotoCoreError, ResponseParserError) as error:
        raise InputError(_one_line(str(error))) from None


def _refusal(error: Any, client: Any, table: str | None) -> str:
    code, message = error_code(error), error.response.get("Error", {}).get("Message", "")
    if code == "ResourceNotFoundException" and table:
        where = f" in {client.meta.region_name} ({client.meta.endpoint_url})" if client else ""
        return f"the table {table} does not exist{where}"
    if code in _BAD_CREDENTIALS:
        return f"AWS refused the credentials ({code}): {message}"
    return f"{error.operation_name} failed ({code}): {message}"


def _one_line(text: str) -> str:
    return " ".join(text.split())[:500]

"""Keeps a Prefect automation for each job that names where its alerts are sent.

The server sends the messages, so it also reports a run that was killed or could not start.
"""

from contextlib import suppress
from typing import cast
from urllib.parse import parse_qsl, urlencode, urlsplit
from uuid import UUID

from prefect.blocks.notifications import SlackWebhook
from prefect.client.orchestration import SyncPrefectClient
from prefect.events.actions import SendNotification
from prefect.events.schemas.automations import AutomationCore
from prefect.exceptions import ObjectNotFound

from oodlink.servers.alert_settings import EVENTS, FROM_VARIABLE, webhook_url
from oodlink.servers.jobs import Job
from oodlink.utils.errors import InputError

# The server fills these Jinja templates in from the event.
_SUBJECT = "{{ event.resource['prefect.resource.name'] }}: {{ event.event.split('.')[-1] | lower }}"
# Chat services refuse a long message outright.
_DETAILS = (
    "{{ (event.payload.get('text') or event.resource.get('prefect.state-message', ''))"
    " | truncate(1500) }}"
)
_RUN_ID = "{{ event.resource.id.split('.')[-1] }}"


def set_up_alerts(client: SyncPrefectClient, jobs: dict[UUID, Job], tag: str, page: str) -> None:
    """Makes the automations match `jobs`, which are keyed by the ids of their deployments.

    A block that cannot be used raises an `InputError`, once all other destinations are set up.
    """
    actions, faults = dict[str, SendNotification](), []
    for destination in sorted({name for job in jobs.values() for name in job.alerts.to}):
        try:
            actions[destination] = _action(client, destination, tag, page)
        except InputError as fault:
            faults.append(str(fault))
    for deployment, job in jobs.items():
        usable = [actions[name] for name in job.alerts.to if name in actions]
        _replace_automation(client, deployment, job, usable)
    _delete_other_webhooks(client, tag, {action.block_document_id for action in actions.values()})
    if faults:
        raise InputError(" ".join(faults))


def _action(client: SyncPrefectClient, destination: str, tag: str, page: str) -> SendNotification:
    body = f"{_DETAILS}\n{page}/runs/flow-run/{_RUN_ID}"
    if destination.startswith(FROM_VARIABLE):
        block_id, text = _save_webhook(destination, tag), f"{_SUBJECT}\n{body}"
        return SendNotification(block_document_id=block_id, subject=_SUBJECT, body=text)
    kind, name = destination.split("/")
    try:
        block = client.read_block_document_by_name(name, kind, include_secrets=False)
    except ObjectNotFound:
        raise InputError(
            f"Prefect has no block {destination}. Create it on Prefect's page Blocks."
        ) from None
    if not (block.block_schema and "notify" in block.block_schema.capabilities):
        raise InputError(f"The block {destination} cannot send messages. Name another.")
    return SendNotification(block_document_id=block.id, subject=_SUBJECT, body=body)


def _save_webhook(destination: str, tag: str) -> UUID:
    """The block keeps the URL as a secret. An automation holds only the block's id.

    Prefect's Slack block hands any other URL to Apprise, which here posts `{"text": ...}`. The
    block Webhook loses messages that are sent at the same moment, since all share one connection
    pool, and Custom Webhook writes its URL into the server's log when a message is refused.
    """
    url = urlsplit(webhook_url(destination))
    query = {f"-{key}": value for key, value in parse_qsl(url.query, keep_blank_values=True)}
    query |= {":message": "text", ":title": "", ":version": "", ":type": "", ":attachments": ""}
    scheme = url.scheme.replace("http", "json")
    address = url._replace(scheme=scheme, query=urlencode(query, safe=":"), fragment="").geturl()
    variable = destination.removeprefix(FROM_VARIABLE).lower().replace("_", "-")
    block = SlackWebhook.model_validate({"url": address})
    return cast(UUID, block.save(f"{tag}-env-{variable}", overwrite=True))


def _delete_other_webhooks(client: SyncPrefectClient, tag: str, kept: set[UUID]) -> None:
    slug = SlackWebhook.get_block_type_slug()
    with suppress(ObjectNotFound):
        # A new server may not know the type yet, and only this call then raises ObjectNotFound.
        client.read_block_type_by_slug(slug)
        for block in client.read_block_documents_by_type(slug, include_secrets=False):
            if str(block.name).startswith(f"{tag}-env-") and block.id not in kept:
                client.delete_block_document(block.id)


def _replace_automation(
    client: SyncPrefectClient, deployment: UUID, job: Job, actions: list[SendNotification]
) -> None:
    name, resource = f"oodlink alerts for {job.deployment}", f"prefect.deployment.{deployment}"
    earlier = client.read_automations_by_name(name)
    if not actions:
        for found in earlier:
            client.delete_automation(found.id)
        return
    fields = {
        "name": name,
        "description": "`oodlink up` writes this from the jobs file at each start.",
        # One that somebody switched off stays off.
        "enabled": all(found.enabled for found in earlier),
        "trigger": {
            "type": "event",
            "expect": [event for kind in job.alerts.on for event in EVENTS[kind]],
            "match": {"prefect.resource.id": "prefect.flow-run.*"},
            "match_related": {"prefect.resource.id": resource},
            "for_each": ["prefect.resource.id"],
        },
        "actions": actions,
        "owner_resource": resource,
    }
    automation = AutomationCore.model_validate(fields)
    if earlier:
        # An update leaves out the fields that were not set, though the server requires them.
        whole = automation.model_dump(exclude={"owner_resource"})
        client.update_automation(earlier[0].id, AutomationCore.model_validate(whole))
    else:
        client.create_automation(automation)

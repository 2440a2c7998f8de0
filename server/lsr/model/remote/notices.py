"""What the user should know of a server before any of their code is sent."""

from lsr.model.remote.probe import Abilities
from lsr.model.remote.servers import OpenAiServer


def notices_about(server: OpenAiServer, can: Abilities) -> list[str]:
    address = server.client.address
    if server.is_on_this_machine():
        found = [f"Prompts go to the server at {address}."]
    else:
        found = [f"Your code leaves this machine: prompts go to {address}. Tests still run here."]
    if server.is_guess:
        found.append(
            f"That server has several models, and its first, {server.model}, is used. "
            "Choose with `remote_model`; `model` is for files."
        )
    return found + _about_its_abilities(can)


def _about_its_abilities(can: Abilities) -> list[str]:
    found = []
    if can.chatting:
        if can.completes:
            found.append("That server does best in a chat, so LSR asks it for whole replies.")
        else:
            found.append(
                "That server only chats, so LSR asks it for whole replies, and makes no "
                "suggestions while you type."
            )
        if can.chatting.thinks:
            found.append("Its model thinks before it answers, which may need a larger budget.")
        return found
    if not can.rivals:
        found.append("That server gives no log-probabilities, so LSR samples whole bodies.")
    if not can.has_template:
        found.append(
            "That server does not show its chat template, so prompts are plain text, which "
            "chat models follow less well. If it runs here, choose its file from "
            "`lsr model list` instead."
        )
    return found

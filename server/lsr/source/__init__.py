"""One function in one file: find it, gather its context, edit it. Text in, text out."""

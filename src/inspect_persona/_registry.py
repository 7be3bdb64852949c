"""The Inspect entry point. Every eval on the machine imports it, so it must stay light."""

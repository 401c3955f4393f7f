"""The version of Ledgelab."""

VERSION = "0.4.0"

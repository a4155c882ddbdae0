"""How staff prove who they are, besides a password: a second factor, and OpenID Connect."""

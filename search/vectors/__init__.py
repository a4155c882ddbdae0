"""Keeping Milvus in step with Postgres, and searching it.

A change is noted in the `outbox`. The tenant's one `writer` applies it through `sync`, and in
between fills or checks a collection through `rebuild`. `removal` serves erasure; `lookup` reads.
"""

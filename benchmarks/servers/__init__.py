"""A million entries over a thousand tenants, on a Postgres and a Milvus server of your own."""

//! Hands jobs to other machines through NATS JetStream.

//! Whether the nodes have room.

crate::lint::rule::registry! {}

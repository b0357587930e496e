//! Branches are kept where skipping an arm saves time.

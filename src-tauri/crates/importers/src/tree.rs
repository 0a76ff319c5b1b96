//! Finds the live branch among messages that name their parents.

use std::collections::HashMap;

use serde_json::Value;

use crate::json::Json;

/// Nodes are numbered in the order in which they are added.
#[derive(Default)]
pub struct Tree {
    numbers: HashMap<String, usize>,
    parents: Vec<Option<String>>,
}

impl Tree {
    pub fn add(&mut self, id: &Value, parent: &Value) {
        self.push(id, Some(parent.plain()).filter(|parent| !parent.is_empty()));
    }

    /// Adds a child of the node that was added last.
    pub fn add_next(&mut self, id: &Value) {
        // No node has this id, so the one before stands in for it.
        self.push(id, Some(String::new()));
    }

    fn push(&mut self, id: &Value, parent: Option<String>) {
        self.numbers
            .extend(Some((id.plain(), self.parents.len())).filter(|(id, _)| !id.is_empty()));
        self.parents.push(parent);
    }

    pub fn find(&self, id: &Value) -> Option<usize> {
        self.numbers.get(&id.plain()).copied()
    }

    /// From the root to `leaf`. Where a parent is missing, the node before stands in for it, or
    /// one lost line would drop all that was said earlier.
    pub fn branch(&self, leaf: Option<usize>) -> Vec<usize> {
        let mut is_seen = vec![false; self.parents.len()];
        let parent = |node: &usize| {
            self.numbers.get(self.parents[*node].as_ref()?).copied().or(node.checked_sub(1))
        };
        let upwards = std::iter::successors(leaf, parent);
        let mut branch: Vec<_> =
            upwards.take_while(|node| !std::mem::replace(&mut is_seen[*node], true)).collect();
        branch.reverse();
        branch
    }

    /// The branch of the node that was added last.
    pub fn last_branch(&self) -> Vec<usize> {
        self.branch(self.parents.len().checked_sub(1))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn branch(links: Value) -> Vec<usize> {
        let mut tree = Tree::default();
        links.items().iter().for_each(|link| tree.add(&link[0], &link[1]));
        tree.last_branch()
    }

    #[test]
    fn it_leaves_dead_branches_bridges_a_gap_and_ends_in_a_circle() {
        assert_eq!(branch(json!([["a", null], ["b", "a"], ["c", "a"]])), [0, 2]);
        assert_eq!(branch(json!([["a", "elsewhere"], ["c", "lost"], ["d", "c"]])), [0, 1, 2]);
        assert_eq!(branch(json!([[1, 2], [2, 1]])), [0, 1]);
    }
}

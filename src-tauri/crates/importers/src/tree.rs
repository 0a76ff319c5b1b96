//! Messages that name their parents.

use std::collections::HashMap;

use serde_json::Value;

use crate::Conversation;
use crate::json::ChatJson;

/// Nodes are numbered in the order in which they are added.
#[derive(Default)]
pub struct Tree {
    numbers: HashMap<String, usize>,
    parents: Vec<Parent>,
}

enum Parent {
    None,
    Number(usize),
    /// It has not been added yet, and may never be.
    Named(Box<str>),
}

impl Tree {
    pub fn add(&mut self, id: &Value, parent: &Value) {
        let parent = match self.find(parent) {
            Some(number) => Parent::Number(number),
            None if parent.plain().is_empty() => Parent::None,
            None => Parent::Named(parent.plain().into()),
        };
        self.push(id, parent);
    }

    /// Adds a child of the node that was added last.
    pub fn add_next(&mut self, id: &Value) {
        self.push(id, self.last().map_or(Parent::None, Parent::Number));
    }

    fn push(&mut self, id: &Value, parent: Parent) {
        self.numbers
            .extend(Some((id.plain(), self.parents.len())).filter(|(id, _)| !id.is_empty()));
        self.parents.push(parent);
    }

    pub fn find(&self, id: &Value) -> Option<usize> {
        self.numbers.get(&id.plain()).copied()
    }

    pub fn last(&self) -> Option<usize> {
        self.parents.len().checked_sub(1)
    }

    pub fn parent(&self, node: usize) -> Option<usize> {
        match &self.parents[node] {
            Parent::None => None,
            Parent::Number(number) => Some(*number),
            Parent::Named(id) => self.numbers.get(&**id).copied(),
        }
    }

    pub fn is_root(&self, node: usize) -> bool {
        matches!(self.parents[node], Parent::None)
    }

    /// From the root to `leaf`. Where a parent is missing, the node before stands in for it, or
    /// one lost line would part all that was said earlier from the rest.
    pub fn branch(&self, leaf: Option<usize>) -> Vec<usize> {
        let parent = |node: &usize| {
            self.parent(*node).or(node.checked_sub(1).filter(|_| !self.is_root(*node)))
        };
        let mut branch = self.until_repeat(std::iter::successors(leaf, parent));
        branch.reverse();
        branch
    }

    /// Ids from outside may lead in a circle.
    fn until_repeat(&self, nodes: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut is_seen = vec![false; self.parents.len()];
        nodes.take_while(|node| !std::mem::replace(&mut is_seen[*node], true)).collect()
    }

    /// For a tree that forks only where a message was edited or retried, and that was left at
    /// `current` or at something below it. Hands every node to `add`: those that fork off the live
    /// branch as abandoned, and those that hang off nothing as live, in their order.
    pub fn read(
        &self,
        chat: &mut Conversation,
        current: Option<usize>,
        mut add: impl FnMut(&mut Conversation, usize),
    ) {
        let mut children = vec![Vec::new(); self.parents.len()];
        for node in 0..self.parents.len() {
            self.parent(node).into_iter().for_each(|parent| children[parent].push(node));
        }
        let downwards = std::iter::successors(current, |node| children[*node].last().copied());
        let live = self.branch(self.until_repeat(downwards).pop());
        let mut is_placed = vec![false; self.parents.len()];
        live.iter().for_each(|node| is_placed[*node] = true);

        let mut take_below = |top: usize| {
            let (mut nodes, mut waiting) = (Vec::new(), vec![top]);
            while let Some(node) = waiting.pop() {
                if !std::mem::replace(&mut is_placed[node], true) {
                    nodes.push(node);
                    waiting.extend(children[node].iter().rev());
                }
            }
            nodes
        };
        let mut forks = HashMap::<_, Vec<_>>::new();
        for node in &live {
            for side in children[*node].iter().map(|child| take_below(*child)) {
                if !side.is_empty() {
                    forks.entry(*node).or_default().push(side);
                }
            }
        }

        let mut loose = (0..is_placed.len()).filter(|node| !is_placed[*node]).peekable();
        for node in live {
            while let Some(earlier) = loose.next_if(|loose| *loose < node) {
                add(chat, earlier);
            }
            add(chat, node);
            for side in forks.remove(&node).unwrap_or_default() {
                chat.add_abandoned(|chat| side.into_iter().for_each(|node| add(chat, node)));
            }
        }
        loose.for_each(|later| add(chat, later));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::outline;

    /// Each link is an id and its parent's.
    fn read(links: Value, current: &str) -> String {
        let (mut tree, mut chat) = (Tree::default(), Conversation::default());
        links.items().iter().for_each(|link| tree.add(&link[0], &link[1]));
        let add = |chat: &mut Conversation, node: usize| chat.reply(links[node][0].text());
        tree.read(&mut chat, tree.find(&current.into()), add);
        outline(&chat)
    }

    #[test]
    fn only_what_forks_off_the_live_branch_is_abandoned() {
        let forked = json!([["a", null], ["b", "a"], ["c", "b"], ["d", "a"], ["e", "d"]]);
        assert_eq!(read(forked.clone(), "c"), "a (d e) b c");
        assert_eq!(read(forked, "d"), "a (b c) d e");
        let broken = json!([["a", null], ["b", "lost"], ["c", "b"], ["d", "a"], ["e", "gone"]]);
        assert_eq!(read(broken, "e"), "a b c d e");
        assert_eq!(read(json!([["a", "b"], ["b", "a"]]), "b"), "b a");
    }
}

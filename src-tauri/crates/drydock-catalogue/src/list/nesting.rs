//! Puts forks and subagents under their parents in a list.

use std::collections::{HashMap, HashSet};

use drydock_base::api::RowNesting;

/// A row deeper than this stands alone, as do those whose damaged headers name each other.
const MOST_DEPTH: usize = 64;

#[derive(Clone)]
pub(super) struct ListedRow {
    pub id: String,
    pub bytes: u64,
    pub nesting: RowNesting,
}

/// The listed rows that have a listed parent or child.
#[derive(Default)]
pub(super) struct NestedRows {
    /// By the id of each member, that of its family's first ancestor.
    roots: HashMap<String, String>,
    /// By the id of its first ancestor, each family that has not been given yet, in order.
    waiting: HashMap<String, Vec<ListedRow>>,
}

impl NestedRows {
    /// `children` are in the list's order, each with the id of its parent.
    pub fn new(children: Vec<(ListedRow, String)>, parents: Vec<ListedRow>) -> Self {
        let listed: HashSet<_> = parents.iter().map(|row| &row.id).collect();
        let children: Vec<_> =
            children.iter().filter(|(_, parent)| listed.contains(parent)).collect();
        let nested: HashSet<_> = children.iter().map(|(row, _)| &row.id).collect();
        let mut by_parent = HashMap::<_, Vec<_>>::new();
        for (row, parent) in &children {
            by_parent.entry(parent.as_str()).or_default().push(row);
        }
        let mut nested_rows = Self::default();
        for root in parents.iter().filter(|row| !nested.contains(&row.id)) {
            let mut members = Vec::new();
            add_with_descendants(root, 0, &by_parent, &mut members);
            nested_rows.roots.extend(members.iter().map(|row| (row.id.clone(), root.id.clone())));
            nested_rows.waiting.insert(root.id.clone(), members);
        }
        nested_rows
    }

    /// What stands in the place of `row`: itself, its whole family, or nothing if that came earlier.
    pub fn rows_for(&mut self, row: ListedRow) -> Vec<ListedRow> {
        let Some(root) = self.roots.get(&row.id) else { return vec![row] };
        let mut members = self.waiting.remove(root).unwrap_or_default();
        members.iter_mut().for_each(|it| it.nesting.family_time = row.nesting.family_time);
        members
    }
}

fn add_with_descendants(
    row: &ListedRow,
    depth: usize,
    by_parent: &HashMap<&str, Vec<&ListedRow>>,
    members: &mut Vec<ListedRow>,
) {
    members.push_mut(row.clone()).nesting.depth = depth as u32;
    for child in by_parent.get(row.id.as_str()).into_iter().flatten().filter(|_| depth < MOST_DEPTH)
    {
        add_with_descendants(child, depth + 1, by_parent, members);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `list` has ids in their flat order, each followed by that of its parent or by `-`.
    fn nested(list: &str) -> String {
        let row = |id: &str| {
            let nesting = RowNesting { depth: 0, family_time: 0 };
            ListedRow { id: id.to_owned(), bytes: 0, nesting }
        };
        let pairs: Vec<_> = list.split(' ').map(|pair| pair.split_at(1)).collect();
        let children = pairs.iter().filter(|(_, parent)| *parent != "-");
        let children = children.map(|(id, parent)| (row(id), parent.to_string())).collect();
        let is_parent = |id: &&str| pairs.iter().any(|(_, parent)| parent == id);
        let parents = pairs.iter().map(|(id, _)| *id).filter(is_parent).map(row).collect();
        let mut nested_rows = NestedRows::new(children, parents);
        let rows = pairs.iter().flat_map(|(id, _)| nested_rows.rows_for(row(id)));
        Vec::from_iter(rows.map(|it| format!("{}{}", it.id, it.nesting.depth))).join(" ")
    }

    #[test]
    fn a_family_stands_where_its_first_member_would() {
        assert_eq!(nested("x- cb y- da a- ba"), "x0 a0 d1 b1 c2 y0");
    }

    #[test]
    fn no_row_is_lost_to_a_parent_that_is_absent_or_in_a_circle() {
        assert_eq!(nested("az bc cb db ee"), "a0 b0 c0 d0 e0");
    }
}

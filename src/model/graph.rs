//! Questions about the unfinished work as a whole: its longest chain, its bottlenecks and its loops.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::convert::Infallible;
use std::hash::Hash;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{Key, Status};

/// An unsettled item, as far as the graph cares.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Node {
    pub key: Key,
    pub status: Status,
    /// Its parent, or the item that it reviews.
    pub holder: Option<Key>,
    pub is_review: bool,
}

/// Each item is two moments, its start and its end, and an edge says that one moment comes before another.
/// That puts blockers, parents and reviews in one graph.
pub struct Graph {
    nodes: Vec<Node>,
    moments: DiGraph<(), ()>,
    /// Its strongly connected components, in reverse topological order.
    components: Vec<Vec<NodeIndex>>,
    /// For each moment, the index of its component.
    component_of: Vec<usize>,
}

/// A graph that is read one item at a time.
pub trait Links {
    type Error;

    /// The items that `key` blocks.
    fn dependents(&self, key: Key) -> Result<Vec<Key>, Self::Error>;
    /// Its reviews are not among them.
    fn children(&self, key: Key) -> Result<Vec<Key>, Self::Error>;
    /// As [`Node::holder`].
    fn holder(&self, key: Key) -> Result<Option<Key>, Self::Error>;
}

/// How much waits for one item.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pressure {
    pub key: Key,
    pub direct: Vec<Key>,
    /// All that waits for it, directly or not.
    pub total: usize,
}

/// What lies ahead of one item. Nothing that comes before the item bears on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GraphSummary {
    pub key: Key,
    /// The number of items on the longest chain that starts with work on this one; 0 for a gate.
    pub chain: u32,
    /// The item after it on that chain.
    pub next: Option<Key>,
    /// As [`Pressure::total`], or 0 if it waits itself.
    pub holds_up: usize,
    pub is_on_loop: bool,
}

/// For each moment: how many items the longest chain from it passes through, and its next moment.
type Chains = Vec<(u32, Option<NodeIndex>)>;

fn start(item: usize) -> NodeIndex {
    NodeIndex::new(2 * item)
}

fn end(item: usize) -> NodeIndex {
    NodeIndex::new(2 * item + 1)
}

fn item_of(moment: NodeIndex) -> usize {
    moment.index() / 2
}

fn is_start(moment: NodeIndex) -> bool {
    moment == start(item_of(moment))
}

impl Graph {
    /// `nodes` in the order of picking, which breaks every tie. `blocks` are pairs of a blocker and its dependent.
    pub fn new(nodes: Vec<Node>, blocks: impl IntoIterator<Item = (Key, Key)>) -> Self {
        let index: HashMap<_, _> = nodes.iter().enumerate().map(|(position, node)| (node.key, position)).collect();
        let mut edges: Vec<_> = (0..nodes.len()).map(|item| (start(item), end(item))).collect();
        for (item, node) in nodes.iter().enumerate() {
            if let Some(holder) = node.holder.and_then(|key| index.get(&key)) {
                edges.push((end(item), end(*holder)));
                edges.extend((!node.is_review).then(|| (start(*holder), start(item))));
            }
        }
        edges.extend(
            blocks.into_iter().filter_map(|(from, to)| Some((end(*index.get(&from)?), start(*index.get(&to)?)))),
        );
        let moments = DiGraph::from_edges(edges);
        let (components, mut component_of) = (kosaraju_scc(&moments), vec![0; moments.node_count()]);
        for (place, component) in components.iter().enumerate() {
            component.iter().for_each(|moment| component_of[moment.index()] = place);
        }
        Self { nodes, moments, components, component_of }
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Whether an edge runs through an item. A gate is no work of its own.
    fn is_work(&self, from: NodeIndex, to: NodeIndex) -> bool {
        item_of(from) == item_of(to) && self.nodes[item_of(to)].status != Status::Blocked
    }

    fn chains(&self) -> Chains {
        let mut chains = vec![(0, None); self.moments.node_count()];
        for component in &self.components {
            let [moment] = component[..] else { continue };
            let length = |next: NodeIndex| chains[next.index()].0 + u32::from(self.is_work(moment, next));
            let onward = self.moments.neighbors(moment).filter(|next| *next != moment);
            let best = onward.max_by_key(|next| (length(*next), Reverse(*next)));
            chains[moment.index()] = (best.map_or(0, length), best);
        }
        chains
    }

    /// For each item, the number of items on the longest chain that starts with it.
    pub fn chain_lengths(&self) -> HashMap<Key, u32> {
        let chains = self.chains();
        self.nodes.iter().enumerate().map(|(item, node)| (node.key, chains[start(item).index()].0)).collect()
    }

    /// For each item, how many rounds of work must end before it can start. One on or behind a loop is left out.
    pub fn steps(&self) -> HashMap<Key, usize> {
        let mut steps = vec![Some(0); self.moments.node_count()];
        for moment in self.components.iter().rev().flatten().copied() {
            if self.is_on_loop(moment) {
                steps[moment.index()] = None;
            }
            for next in self.moments.neighbors(moment) {
                let reached = steps[moment.index()].map(|step| step + usize::from(self.is_work(moment, next)));
                steps[next.index()] = steps[next.index()].zip(reached).map(|(one, other)| one.max(other));
            }
        }
        let step = |(item, node): (usize, &Node)| Some((node.key, steps[start(item).index()]?));
        self.nodes.iter().enumerate().filter_map(step).collect()
    }

    /// The longest chain of work that is left, first item first.
    pub fn critical_lane(&self) -> Vec<Key> {
        let chains = self.chains();
        let worked = (0..self.nodes.len()).filter(|item| self.is_worked(&chains, *item));
        let first = worked.max_by_key(|item| (chains[start(*item).index()].0, Reverse(*item)));
        std::iter::successors(first, |item| self.next_worked(&chains, *item)).map(|item| self.nodes[item].key).collect()
    }

    /// Whether the longest chain from an item begins with work on the item itself.
    fn is_worked(&self, chains: &Chains, item: usize) -> bool {
        self.nodes[item].status != Status::Blocked && chains[start(item).index()].1 == Some(end(item))
    }

    fn next_worked(&self, chains: &Chains, item: usize) -> Option<usize> {
        let steps = std::iter::successors(Some(end(item)), |moment| chains[moment.index()].1);
        steps.filter(|moment| is_start(*moment)).map(item_of).find(|item| self.is_worked(chains, *item))
    }

    /// The summary of each item that is `wanted`.
    pub fn summaries(&self, wanted: impl Fn(Key) -> bool) -> Vec<GraphSummary> {
        let items: Vec<_> = (0..self.nodes.len()).filter(|item| wanted(self.nodes[*item].key)).collect();
        let (chains, totals) = (self.chains(), HashMap::<_, _>::from_iter(self.held_up_by(items.iter().copied())));
        let graph_summary = |item: usize| {
            let is_worked = self.is_worked(&chains, item);
            GraphSummary {
                key: self.nodes[item].key,
                chain: if is_worked { chains[start(item).index()].0 } else { 0 },
                next: is_worked.then(|| self.next_worked(&chains, item)).flatten().map(|next| self.nodes[next].key),
                holds_up: totals.get(&item).copied().unwrap_or(0),
                is_on_loop: self.is_on_loop(start(item)) || self.is_on_loop(end(item)),
            }
        };
        items.into_iter().map(graph_summary).collect()
    }

    /// The `limit` items that wait for nothing themselves and hold up the most.
    pub fn pressure(&self, limit: usize) -> Vec<Pressure> {
        let mut ranked = self.held_up_by(0..self.nodes.len());
        ranked.sort_by_key(|(item, total)| (Reverse(*total), *item));
        let pressure = |(item, total)| {
            let mut waiting: Vec<_> = self.dependents(item).collect();
            waiting.sort_unstable();
            Pressure {
                key: self.nodes[item].key,
                direct: waiting.iter().map(|it| self.nodes[*it].key).collect(),
                total,
            }
        };
        ranked.into_iter().take(limit).map(pressure).collect()
    }

    fn dependents(&self, item: usize) -> impl Iterator<Item = usize> {
        self.moments.neighbors(end(item)).filter(|next| is_start(*next)).map(item_of)
    }

    /// Those of `items` that wait for nothing and block something, each with how many items wait for it.
    fn held_up_by(&self, items: impl Iterator<Item = usize>) -> Vec<(usize, usize)> {
        let is_front =
            |item: &usize| self.nodes[*item].status != Status::Pending && self.dependents(*item).next().is_some();
        let mut fronts: Vec<_> = items.filter(is_front).collect();
        // Items that lie close together hold up much the same ones, and so share more of a pass.
        fronts.sort_by_key(|item| self.component_of[end(*item).index()]);
        fronts.chunks(128).flat_map(|items| self.count_downstream(items)).collect()
    }

    /// One pass serves 128 items: each is a bit that flows along the edges, through the components that it reaches.
    fn count_downstream(&self, items: &[usize]) -> Vec<(usize, usize)> {
        let mut reached = BTreeMap::<usize, u128>::new();
        for (bit, item) in items.iter().enumerate() {
            *reached.entry(self.component_of[end(*item).index()]).or_default() |= 1 << bit;
        }
        let mut totals: Vec<_> = items.iter().map(|item| (*item, 0)).collect();
        while let Some((place, bits)) = reached.pop_last() {
            for moment in &self.components[place] {
                let onward = self.moments.neighbors(*moment).map(|next| self.component_of[next.index()]);
                onward.filter(|next| *next != place).for_each(|next| *reached.entry(next).or_default() |= bits);
                let mut left = if is_start(*moment) { bits } else { 0 };
                while left != 0 {
                    totals[left.trailing_zeros() as usize].1 += 1;
                    left &= left - 1;
                }
            }
        }
        totals
    }

    /// One shortest loop from each group of items that wait for each other. Each item comes before the next.
    pub fn loops(&self) -> Vec<Vec<Key>> {
        let cyclic = self.components.iter().filter(|component| self.is_on_loop(component[0]));
        let mut loops: Vec<_> = cyclic.filter_map(|component| self.loop_in(component)).collect();
        // A loop of parents shows twice: among the starts, and among the ends.
        let members = |keys: &Vec<Key>| keys.iter().copied().collect::<std::collections::BTreeSet<_>>();
        loops.sort_by_cached_key(members);
        loops.dedup_by_key(|keys| members(keys));
        loops
    }

    fn is_on_loop(&self, moment: NodeIndex) -> bool {
        self.components[self.component_of[moment.index()]].len() > 1 || self.moments.contains_edge(moment, moment)
    }

    fn loop_in(&self, component: &[NodeIndex]) -> Option<Vec<Key>> {
        let first = *component.iter().min()?;
        let is_inside = |moment: &NodeIndex| self.component_of[moment.index()] == self.component_of[first.index()];
        let next = |moment| Ok::<_, Infallible>(self.moments.neighbors(moment).filter(is_inside).collect());
        let Ok(found) = shortest_loop(first, next, |moment| self.nodes[item_of(moment)].key);
        found
    }

    /// The shortest loop that `key` is on, starting with it. It follows the edges of [`Self::new`], but reads only
    /// what comes after `key`, so a write can ask without loading the whole graph.
    pub fn loop_through<L: Links>(key: Key, links: &L) -> Result<Option<Vec<Key>>, L::Error> {
        let next = |(key, is_end): (Key, bool)| {
            let (starts, end) =
                if is_end { (links.dependents(key)?, links.holder(key)?) } else { (links.children(key)?, Some(key)) };
            Ok(starts.into_iter().map(|key| (key, false)).chain(end.map(|key| (key, true))).collect())
        };
        match shortest_loop((key, false), next, |(key, _)| key)? {
            None => shortest_loop((key, true), next, |(key, _)| key),
            found => Ok(found),
        }
    }
}

/// The items on the shortest way from the moment `first` back to it, by a breadth-first search.
fn shortest_loop<M: Copy + Eq + Hash, E>(
    first: M,
    next: impl Fn(M) -> Result<Vec<M>, E>,
    key_of: impl Fn(M) -> Key,
) -> Result<Option<Vec<Key>>, E> {
    let (mut came_from, mut queue) = (HashMap::new(), VecDeque::from([first]));
    while !came_from.contains_key(&first) {
        let Some(moment) = queue.pop_front() else { return Ok(None) };
        for later in next(moment)? {
            came_from.entry(later).or_insert_with(|| {
                queue.push_back(later);
                moment
            });
        }
    }
    let back = std::iter::successors(Some(came_from[&first]), |moment| Some(came_from[moment]));
    let mut keys: Vec<_> = back.take_while(|moment| *moment != first).chain([first]).map(key_of).collect();
    keys.reverse();
    keys.dedup();
    if keys.len() > 1 && keys.first() == keys.last() {
        keys.pop();
    }
    Ok(Some(keys))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Items are numbered from 0; `parents` are pairs of a child and its parent.
    fn graph(count: u64, blocks: &[(u64, u64)], parents: &[(u64, u64)]) -> Graph {
        let node = |n| Node {
            key: Key::from_bits(n),
            status: match () {
                () if parents.iter().any(|pair| pair.1 == n) => Status::Blocked,
                () if blocks.iter().any(|pair| pair.1 == n) => Status::Pending,
                () => Status::Ready,
            },
            holder: parents.iter().find(|pair| pair.0 == n).map(|pair| Key::from_bits(pair.1)),
            is_review: false,
        };
        Graph::new((0..count).map(node).collect(), blocks.iter().map(|(a, b)| (Key::from_bits(*a), Key::from_bits(*b))))
    }

    fn numbers(keys: &[Key]) -> Vec<u64> {
        keys.iter().map(|key| key.bits()).collect()
    }

    #[test]
    fn the_lane_runs_through_the_children_of_a_gate() {
        let graph = graph(6, &[(0, 1), (2, 3), (1, 4)], &[(2, 1), (3, 1)]);
        assert_eq!(numbers(&graph.critical_lane()), [0, 2, 3, 4]);
    }

    #[test]
    fn steps_count_the_work_before_an_item_and_none_is_behind_a_loop() {
        let steps = graph(8, &[(0, 1), (2, 3), (1, 4), (5, 6), (6, 5), (6, 7)], &[(2, 1), (3, 1)]).steps();
        let found: Vec<_> = (0..8).map(|n| steps.get(&Key::from_bits(n)).copied()).collect();
        assert_eq!(found, [Some(0), Some(1), Some(1), Some(2), Some(3), None, None, None]);
    }

    struct Pairs<'a> {
        blocks: &'a [(u64, u64)],
        parents: &'a [(u64, u64)],
    }

    impl Links for Pairs<'_> {
        type Error = Infallible;

        fn dependents(&self, key: Key) -> Result<Vec<Key>, Infallible> {
            Ok(self.blocks.iter().filter(|pair| pair.0 == key.bits()).map(|pair| Key::from_bits(pair.1)).collect())
        }

        fn children(&self, key: Key) -> Result<Vec<Key>, Infallible> {
            Ok(self.parents.iter().filter(|pair| pair.1 == key.bits()).map(|pair| Key::from_bits(pair.0)).collect())
        }

        fn holder(&self, key: Key) -> Result<Option<Key>, Infallible> {
            Ok(self.parents.iter().find(|pair| pair.0 == key.bits()).map(|pair| Key::from_bits(pair.1)))
        }
    }

    #[test]
    fn a_search_from_one_item_finds_a_loop_where_the_whole_graph_has_one() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let blocks: Vec<_> = (0..4).map(|_| (random.u64(..8), random.u64(..8))).collect();
            let parents: Vec<_> = (0..3).map(|child| (child, random.u64(..8))).collect();
            for summary in graph(8, &blocks, &parents).summaries(|_| true) {
                let Ok(found) = Graph::loop_through(summary.key, &Pairs { blocks: &blocks, parents: &parents });
                let expected = summary.is_on_loop.then_some(summary.key);
                assert_eq!(found.map(|keys| keys[0]), expected, "{blocks:?} {parents:?}");
            }
        }
    }

    #[test]
    fn pressure_counts_a_diamond_once() {
        let pressure = graph(6, &[(0, 1), (0, 2), (1, 3), (2, 3), (4, 5)], &[]).pressure(9);
        let found: Vec<_> = pressure.iter().map(|it| (it.key.bits(), numbers(&it.direct), it.total)).collect();
        assert_eq!(found, [(0, vec![1, 2], 3), (4, vec![5], 1)]);
    }

    #[test]
    fn loops_of_links_of_parents_and_of_both_are_found_once() {
        let graph = graph(8, &[(0, 1), (1, 2), (2, 0), (5, 6)], &[(3, 4), (4, 3), (6, 5)]);
        let mut loops: Vec<_> = graph.loops().iter().map(|keys| numbers(keys)).collect();
        loops.iter_mut().for_each(|members| members.sort());
        assert_eq!(loops, [vec![0, 1, 2], vec![3, 4], vec![5, 6]]);
    }
}

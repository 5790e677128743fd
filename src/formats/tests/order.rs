use std::collections::HashSet;

use fastrand::Rng;

use super::*;

pub const WAVES: &str = r#"- [ ] 1. Parts
  - [ ] 1.1 Reader
  - [ ] 1.2 Writer
- [ ] 2. Checkpoint
- [ ] 3. Tools
  - [x] 3.1 Lint
  - [ ] 3.2 Pack

## Task Dependency Graph

```json
{"waves": [{"id": 0, "tasks": ["1.1", "1.2"]}, {"id": 1, "tasks": ["3.1", "9"]}, {"id": 2, "tasks": ["3.2"]}]}
```
"#;

#[test]
fn kiro_waves_take_the_place_of_position() {
    let list = list(WAVES);
    assert_eq!(graph(&list), ["1", "1.1^1", "1.2^1", "2<1", "3", "3.1<1.1,1.2^3", "3.2<1.1,1.2,3.1^3"]);
    assert_eq!(warnings(&list), [WarningCode::NotRead]);
    let drawn = super::list("- [ ] 1. A\n- [ ] 2. B\n## Task Dependency Graph\n```mermaid\ngraph TD\n```\n");
    assert_eq!((graph(&drawn), warnings(&drawn)), (vec!["1".into(), "2<1".into()], vec![WarningCode::OrderInProse]));
}

#[test]
fn a_stated_dependency_adds_to_the_order_of_phases() {
    let list = list(
        "## Phase 1\n- [ ] T1 A\n- [ ] T2 B\n## Phase 2\n- [ ] T3 C\n### More\n- [ ] T4 D (depends on T1)\n\
         ## Phase 3\n- [ ] T5 E\n",
    );
    assert_eq!(graph(&list), ["T1", "T2<T1", "T3<T2", "T4<T1,T2", "T5<T3,T4"]);
}

#[test]
fn an_optional_part_of_a_ticked_task_holds_nothing_up() {
    let list = list("- [x] 1. A\n  - [ ]* 1.1 Test\n- [ ] 2. B\n");
    assert_eq!(graph(&list), ["1", "1.1^1", "2<1"]);
}

/// Whatever is ticked, each open task waits, through open ones, for every open task of an earlier run.
#[test]
fn a_ticked_box_frees_no_task_from_those_before_it() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let (mut text, mut runs) = (String::new(), vec![]);
        for run in 0..rng.usize(1..7) {
            text += &format!("## Phase {run}\n");
            for _ in 0..rng.usize(1..4) {
                text += &format!("- [{}] T{} [P] Job\n", if rng.bool() { 'x' } else { ' ' }, runs.len());
                runs.push(run);
            }
        }
        let list = list(&text);
        let open = || list.tasks.iter().zip(&runs).filter(|(task, _)| !task.status.is_settled());
        for (task, run) in open() {
            let (mut awaited, mut left) = (HashSet::new(), vec![task]);
            while let Some(next) = left.pop() {
                left.extend(
                    open().map(|(it, _)| it).filter(|it| next.after.contains(&it.id) && awaited.insert(&it.id)),
                );
            }
            let earlier: HashSet<_> = open().filter(|(_, other)| *other < run).map(|(it, _)| &it.id).collect();
            assert_eq!(awaited, earlier, "{}\n{text}", task.id);
        }
    }
}

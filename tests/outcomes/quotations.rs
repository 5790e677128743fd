//! What the map keeps of what agents and checks print.

use crate::world::Project;

const SCRIPT: &str = r#"
said() { echo "see $PWD/a.rs and $HOME/.rc at https://me:hunter2@example.invalid/"; }
maker() {
  case $name in crash*) said >&2; exit 3 ;; esac
  write draft
  result "{\"summary\": \"$(said)\", \"follow_ups\": [{\"title\": \"More\", \"body\": \"$(said)\"}]}"
}
check() { said; exit 1; }
"#;

#[test]
fn the_map_gets_no_folder_of_this_machine_and_no_password() {
    let project = Project::new("max_revisions = 0", SCRIPT);
    project.assign_all(&["crash", "fail"]);
    project.run();
    let kept = "see ./a.rs and ~/.rc at https://example.invalid/";
    project.assert_state("crash", "needs_you", kept);
    assert_eq!(project.json(&["item", "show", "more"])["item"]["description"], kept);
    let map = project.git(&["grep", "-h", "", "refs/planr/map"]);
    assert!(!map.contains("hunter2") && !map.contains(project.home().to_str().unwrap()), "{map}");
}

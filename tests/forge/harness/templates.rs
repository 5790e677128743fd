//! The shell scripts in `templates/`, to be run by `bash -euc`. Both call theirs `install`, `agent` and `run`.

use serde_json::Value;

pub fn workflow_script(id: &str) -> String {
    let workflow: Value = serde_saphyr::from_str(include_str!("../../../templates/github-actions.yml")).unwrap();
    let step = workflow["jobs"]["run"]["steps"].as_array().unwrap().iter().find(|step| step["id"] == id).unwrap();
    step["run"].as_str().unwrap().into()
}

pub fn manifest_script(name: &str) -> String {
    let (_, job) = include_str!("../../../templates/kubernetes.yaml").split_once("\n---").unwrap();
    let job: Value = serde_saphyr::from_str(job).unwrap();
    let pod = &job["spec"]["jobTemplate"]["spec"]["template"]["spec"];
    let mut containers = ["initContainers", "containers"].into_iter().flat_map(|list| pod[list].as_array().unwrap());
    containers.find(|container| container["name"] == name).unwrap()["args"][0].as_str().unwrap().into()
}

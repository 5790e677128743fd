//! `install`, and what it leaves as it was.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::{Place, World, column, solo, text};

fn changes(reply: &Value) -> Vec<String> {
    column(&reply["clients"], "change")
}

fn server_in_mcp_json(place: &Place) -> Vec<String> {
    let entry = serde_json::from_str::<Value>(&place.read(".mcp.json")).unwrap()["mcpServers"]["planr"].take();
    [&entry["command"]].into_iter().chain(entry["args"].as_array().unwrap()).map(text).collect()
}

#[test]
fn init_sets_up_every_client_once_and_leaves_the_home_alone() {
    let place = World::new().repository("new");
    place.write("src/a", "");
    assert_eq!(changes(&place.within("src").json("project init Demo --client all")), ["added"; 5]);
    assert_eq!(changes(&place.json("install all")), ["unchanged"; 5]);
    let files = ".codex/config.toml\n.cursor/mcp.json\n.gemini/settings.json\n.mcp.json\nopencode.json\nsrc/a";
    assert_eq!(place.git("ls-files --others --exclude-standard"), files);
    assert_eq!(place.world.folder("home").sh("ls -A"), ".gitconfig\n");

    let mut client = Client::start(&place, &server_in_mcp_json(&place));
    assert_eq!(client.call("map project", json!({}))["project"]["name"], "Demo");
}

#[test]
fn existing_settings_keep_every_character() {
    let place = solo();
    let files = [
        (".mcp.json", "{\r\n\t\"mcpServers\": {\r\n\t\t\"other\": {\"command\": \"x\"}\r\n\t}\r\n}"),
        (".codex/config.toml", "# Ours\nmodel = 'big'  # why\n\n[mcp_servers.other]\ncommand = 'x'\n\n[tui]\na = 1\n"),
        (".cursor/mcp.json", ""),
        (".gemini/settings.json", "// Ours\n{ \"ui\": { \"n\": 1.50 } }\n"),
        ("opencode.jsonc", "{\n  /* Ours */\n  \"mcp\": {},\n}\n"),
    ];
    files.iter().for_each(|(file, content)| place.write(file, content));
    fs::set_permissions(place.dir.join(".mcp.json"), fs::Permissions::from_mode(0o600)).unwrap();

    assert_eq!(changes(&place.json("install all")), ["added"; 5]);
    for (file, before) in files {
        let after = place.read(file);
        let mut letters = after.chars();
        assert!(before.chars().filter(|it| *it != ' ').all(|old| letters.any(|new| new == old)), "{after}");
    }
    assert_eq!(changes(&place.json("install all")), ["unchanged"; 5]);
    assert_eq!(fs::metadata(place.dir.join(".mcp.json")).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!place.dir.join("opencode.json").exists());
}

#[test]
fn toml_tables_in_any_spelling_take_the_server() {
    let place = solo();
    for before in ["mcp_servers = { other = { command = 'x' } }", "mcp_servers.other.command = 'x'\nmodel = 'big'"] {
        place.write(".codex/config.toml", before);
        place.json("install codex");
        let after: Value = toml::from_str(&place.read(".codex/config.toml")).unwrap();
        assert_eq!(
            [&after["mcp_servers"]["other"]["command"], &after["mcp_servers"]["planr"]["command"]],
            ["x", "git"]
        );
    }
}

#[test]
fn the_users_own_entry_is_replaced_only_by_force() {
    let place = solo();
    let own = r#"{"mcpServers": {"planr": {"command": "git", "args": ["planr", "mcp", "--role", "read"]}}}"#;
    place.write(".mcp.json", own);
    let kept = place.json("install claude");
    assert_eq!((changes(&kept), place.read(".mcp.json")), (vec!["kept".to_owned()], own.to_owned()));
    place.sh(text(&kept["notices"][0]).split('`').nth(1).unwrap());
    assert_eq!(server_in_mcp_json(&place), ["git", "planr", "mcp"]);
}

#[test]
fn one_broken_file_changes_none() {
    let place = solo();
    for broken in ["{\"mcp\": ", "[]", "{\"mcp\": 7}"] {
        place.write("opencode.json", broken);
        let error = place.refused("install all", "parse_error");
        assert!(text(&error["message"]).contains("opencode.json"));
        assert_eq!((place.read("opencode.json").as_str(), place.dir.join(".mcp.json").exists()), (broken, false));
        assert!(place.sh(&text(&error["hint"])).contains("\"type\": \"local\""));
    }
}

#[test]
fn a_link_out_of_the_checkout_is_not_followed() {
    let place = solo();
    let elsewhere = place.world.folder("elsewhere");
    symlink(&elsewhere.dir, place.dir.join(".gemini")).unwrap();
    place.refused("install gemini", "bad_request");
    assert_eq!(elsewhere.sh("ls -A"), "");
}

#[test]
fn a_map_of_its_own_is_the_one_that_is_served() {
    let place = World::new().repository("new");
    place.json("--db ../apart init Apart --client claude");
    let mut client = Client::start(&place, &server_in_mcp_json(&place));
    assert_eq!(client.call("map project", json!({}))["project"]["name"], "Apart");
}

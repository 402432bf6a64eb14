//! A team with something on every page, and the list of those pages.

use serde_json::{Value, json};

use crate::harness::{MODEL, Team, TestApp, call, calls, say, task, text};
use crate::runs::{delegating, save, set_limits, until_status};

/// What a careless page would run or load.
pub const HOSTILE: &str = r#""'><img src=x onerror=alert(1)></textarea><script>alert(1)</script>"#;

const MEMORY: &str =
    "The orders database was last backed up nine days ago, and nobody has tried to restore it.";
const ANSWER: &str = "**dba** found one stale backup, and **auditor** ran out of steps.\n\n\
    | Database | Last backup | Restore tested | Owner | Retention | Region |\n|---|---|---|---|---|---|\n\
    | orders | 9 days ago | never | payments | 30 days | eu-central-1 |\n\n\
    1. Run this first:\n\n```sh\npg_basebackup --pgdata /backups/orders --format tar --gzip --checkpoint fast --progress\n```";

pub struct Busy {
    pub team: Team,
    /// It delegated three tasks, of which one is complete, one partial and one failed.
    pub run: Value,
    pub children: Vec<Value>,
    /// A replay and a check run.
    trials: [Value; 2],
}

impl Busy {
    /// `flavour` is put into every text that a person or a model chooses.
    pub async fn in_app(app: &TestApp, flavour: &str) -> Self {
        let team = app.team().await;
        let with = |text: &str| format!("{text} {flavour}").trim().to_owned();
        team.patch("", json!({"title": with("Platform engineering")}))
            .await
            .ok();
        team.put(
            &format!("/prices/{MODEL}"),
            json!({"input": 3, "output": 15}),
        )
        .await
        .ok();
        team.put("/budget", json!({"daily_usd": 5, "monthly_usd": 100}))
            .await
            .ok();
        team.post("/api-keys", json!({"name": with("Nightly checks")}))
            .await
            .ok();
        team.post(
            "/invitations",
            json!({"email": "invited@example.com", "role": "auditor"}),
        )
        .await
        .ok();
        team.agent("lead", json!({"title": with("Platform lead")}))
            .await;
        for (name, title, capability) in [
            (
                "dba",
                "Database specialist",
                "Databases: slow queries, indexes, migrations, backups and replication",
            ),
            (
                "auditor",
                "Security auditor",
                "Security: exposed secrets, access rules and vulnerable dependencies",
            ),
            (
                "analyst",
                "Cost analyst",
                "Cloud cost: what grew, what is idle and what could be reserved",
            ),
            (
                "writer",
                "Documentation writer",
                "Runbooks, release notes and reference pages",
            ),
        ] {
            team.agent(name, json!({"kind": "subagent", "title": with(title)}))
                .await;
            let terms = json!({"capability": with(capability), "examples": [with("An example")]});
            team.put(&format!("/agents/lead/links/{name}"), terms)
                .await
                .ok();
        }
        team.agent("spare", json!({"kind": "subagent"})).await;
        team.patch("/agents/writer", json!({"state": "paused"}))
            .await
            .ok();
        team.post("/agents/dba/memory", json!({"content": with(MEMORY)}))
            .await
            .ok();
        let soul = with(
            "# Role\n\nYou look after **PostgreSQL**.\nRead the plan before you give an opinion.",
        );
        team.put("/agents/dba/workspace/soul", json!({"content": soul}))
            .await
            .ok();

        Self::equip(app, &team, &with).await;

        let search = || call("MemorySearch", json!({"query": with("orders backup")}));
        let report = json!({
            "status": "complete", "summary": with("One backup is **stale**."), "searched": [with("my memory")],
            "found": [
                {"claim": with("The orders backup is stale."), "evidence": "e1", "quote": "last backed up nine days ago"},
                {"claim": "The others are fresh.", "evidence": "e1", "quote": with("all others ran last night")},
            ],
        });
        let thorough = app
            .model
            .script([calls([search()]), calls([call("Report", report)])]);
        let lost = app
            .model
            .script([calls([call(&with("Scan"), json!({})), search()]).repeated()]);
        let unlucky = app.model.script([say("").always_failing(500)]);
        let tasks = [
            task("dba", thorough).with(json!({"description": with("Check the backups")})),
            task("auditor", lost)
                .with(json!({"description": "Look for exposed keys", "max_steps": 2})),
            task("analyst", unlucky).with(json!({"description": "Price the storage"})),
        ];
        let parent = app.model.script([
            calls(tasks).saying("I'll ask three specialists."),
            say(format!("{ANSWER}\n\n{flavour}")),
        ]);
        let notes = team
            .upload(
                &with("notes").replace('/', "-"),
                with("Backups run at two."),
            )
            .await;
        let screen = team
            .upload("screen.png", crate::files::sample("screen.png"))
            .await;
        let input = format!("{} {parent}", with("Are our backups safe?"));
        let run = team
            .start_with(
                "lead",
                input,
                json!({"wait": true, "files": [notes["id"], screen["id"]]}),
            )
            .await;
        team.patch(
            &format!("/conversations/{}", text(&run["conversation_id"])),
            json!({"shared": true}),
        )
        .await
        .ok();
        Self {
            children: team.children(&run).await,
            trials: Self::try_a_change(app, &team, &with).await,
            team,
            run,
        }
    }

    async fn try_a_change(
        app: &TestApp,
        team: &Team,
        with: &impl Fn(&str) -> String,
    ) -> [Value; 2] {
        let draft = json!({"settings": {"title": with("Database expert")}, "files": {"vision": with("Test every restore.")}});
        team.put("/agents/dba/draft", draft).await.ok();
        let script = delegating(app, [save(&with("Restores take an hour."))]);
        let check = json!({"input": format!("{} {script}", with("How long is a restore?")), "expect": {"contains": [with("an hour")]}});
        team.put("/agents/dba/checks/knows-restores", check)
            .await
            .ok();
        let checked = team
            .post(
                "/agents/dba/check-runs",
                json!({"draft": true, "wait": true}),
            )
            .await
            .ok();
        [crate::trying::replay(team, "dba", json!({})).await, checked]
    }

    /// Adds what governs tools, and work that starts by itself.
    async fn equip(app: &TestApp, team: &Team, with: &impl Fn(&str) -> String) {
        let metrics = json!({"kind": "http", "address": "https://prometheus.invalid/api/v1", "description": with("Metrics."), "secret": "Bearer metrics-key"});
        team.put("/connections/prometheus", metrics).await.ok();
        crate::tools::grant(team, "dba", json!({"prometheus": ["get"]})).await;
        crate::files::equip(team, "analyst").await;
        team.put(
            "/libraries/runbooks",
            json!({"description": with("How we run things")}),
        )
        .await
        .ok();
        crate::files::put_document(team, "pager.md", with("Answer the pager."))
            .await
            .ok();
        let skill = crate::files::SKILL.replace("a database", &with("a database"));
        team.send(reqwest::Method::PUT, "/skills/restoring", skill)
            .await
            .ok();
        team.put(
            "/repositories/shop",
            json!({"url": "https://git.invalid/shop.git", "branch": with("main")}),
        )
        .await
        .ok();
        let source = format!(
            "// {}\nforbid (principal, action, resource == Tool::\"Shell\");",
            with("No commands.")
        );
        team.put("/policies/no-shell", json!({"source": source}))
            .await
            .ok();
        team.put(
            "/webhooks/chat",
            json!({"url": app.model.url, "events": ["failure"]}),
        )
        .await
        .ok();
        team.put("/agents/spare/heartbeat", json!({"every_seconds": 86_400}))
            .await
            .ok();
        team.put(
            "/agents/spare/webhook",
            json!({"instruction": with("Find the cause.")}),
        )
        .await
        .ok();
        let nightly = app
            .model
            .script([say(with("Two volumes are over **80%** full."))]);
        let schedule = json!({"name": with("Disks"), "when": "in 30 days", "instruction": format!("{} {nightly}", with("Check the disks."))});
        let id = team.post("/agents/spare/schedules", schedule).await.ok()["id"].clone();
        team.finished(
            &team
                .post(
                    &format!("/agents/spare/schedules/{}/run", text(&id)),
                    json!({}),
                )
                .await
                .ok(),
        )
        .await;
        set_limits(team, "spare", json!({"ask_before": ["MemorySave"]})).await;
        let asking = team
            .start(
                "spare",
                delegating(app, [save(&with("Old logs may be deleted."))]),
            )
            .await;
        until_status(team, &asking, "waiting").await;
    }

    /// The pages that every role may open.
    pub fn open_pages(&self) -> Vec<String> {
        let fixed = "/agents /agents/lead /agents/lead/links /agents/dba /agents/dba/settings /agents/dba/identity \
                     /agents/dba/runs /agents/spare/schedules /chat /inbox /runs /keys /find?q=a \
            /libraries /libraries/runbooks /libraries/runbooks?q=pager /libraries/runbooks/read?document=pager.md /skills";
        let runs =
            [&self.run, &self.children[0], &self.children[1]].map(|run| Team::run_path(run, ""));
        let others = [
            String::new(),
            format!("/chat/{}", text(&self.run["conversation_id"])),
        ];
        self.under_team(
            fixed
                .split(' ')
                .map(str::to_owned)
                .chain(runs)
                .chain(others),
        )
    }

    /// The pages for admins and auditors.
    pub fn inspecting_pages(&self) -> Vec<String> {
        let fixed = "/agents/dba/files/soul /agents/dba/files/soul/history /agents/dba/memory /agents/auditor/audit \
                     /audit /usage /settings /settings/retention /settings/retention?preview=1&retention_days=9 /providers /members /connections /connections/prometheus /policies \
                     /policies/no-shell /webhooks /webhooks/chat /slack /agents/dba/files/vision/draft /agents/dba/settings/draft \
                     /agents/dba/changes /agents/dba/changes/checks /agents/dba/changes/versions /agents/dba/changes/versions/1 \
            /skills/restoring";
        let trials = self
            .trials
            .iter()
            .map(|trial| format!("/trials/{}", text(&trial["id"])));
        self.under_team(fixed.split(' ').map(str::to_owned).chain(trials))
    }

    /// The pages for admins alone.
    pub fn managing_pages(&self) -> Vec<String> {
        self.under_team(
            [
                "/new-agent",
                "/new-provider",
                "/providers/main",
                "/new-connection",
                "/import",
            ]
            .map(str::to_owned),
        )
    }

    pub fn pages(&self) -> Vec<String> {
        [
            self.open_pages(),
            self.inspecting_pages(),
            self.managing_pages(),
        ]
        .concat()
    }

    fn under_team(&self, paths: impl IntoIterator<Item = String>) -> Vec<String> {
        paths
            .into_iter()
            .map(|path| format!("/t/{}{path}", self.team.name))
            .collect()
    }
}

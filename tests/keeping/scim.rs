//! A directory keeps users and groups up to date, with the requests that Okta and Entra really send.

use super::*;

const TOKEN: &str = "the directory's token";
const EMAIL: &str = "new@example.com";

async fn with_directory() -> (TestApp, Team, Client) {
    let (app, team) = TestApp::with(|settings| {
        settings.platform.scim_token = Some(TOKEN.into());
        let rules = ["Engineers=team-1:member", "8aa1a0c0=team-1:admin"];
        settings.platform.group_roles = rules.map(|rule| rule.parse().unwrap()).into();
    })
    .await
    .staffed()
    .await;
    let directory = app.nobody.under("/scim/v2").holding(TOKEN);
    (app, team, directory)
}

async fn add(directory: &Client, kind: &str, body: Value) -> (String, String) {
    let answer = directory.post(kind, body).await;
    assert_eq!(
        (
            answer.status,
            answer.headers["content-type"].to_str().unwrap()
        ),
        (201, "application/scim+json"),
        "{}",
        answer.text
    );
    let id = text(&answer.json["id"]);
    (id.to_owned(), format!("{kind}/{id}"))
}

async fn patch(directory: &Client, path: &str, operations: Value) -> Value {
    let body = json!({"schemas": ["urn:ietf:params:scim:api:messages:2.0:PatchOp"], "Operations": operations});
    directory.patch(path, body).await.ok()
}

async fn found(directory: &Client, kind: &str, filter: &str) -> Value {
    let filter = String::from_iter(url::form_urlencoded::byte_serialize(filter.as_bytes()));
    directory
        .get(&format!("{kind}?filter={filter}&startIndex=1&count=100"))
        .await
        .ok()["totalResults"]
        .clone()
}

async fn role(team: &Team, email: &str) -> Value {
    team.get(&format!("/members/{email}")).await.json["role"].clone()
}

async fn is_disabled(app: &TestApp, email: &str) -> bool {
    app.operator.get(&format!("/users/{email}")).await.ok()["disabled"] == true
}

#[tokio::test]
async fn okta_adds_a_person_gives_them_a_role_and_lets_them_go() {
    let (app, team, okta) = with_directory().await;
    let by_name = format!("userName eq \"{}\"", EMAIL.to_uppercase());
    assert_eq!(found(&okta, "/Users", &by_name).await, 0);
    let person = json!({
        "userName": EMAIL, "name": {"givenName": "New", "familyName": "User"}, "locale": "en-US", "groups": [],
        "emails": [{"primary": true, "value": EMAIL, "type": "work"}], "password": PASSWORD, "active": true,
    });
    let (id, user) = add(&okta, "/Users", person.clone()).await;
    let again = okta.post("/Users", person.clone()).await;
    assert_eq!(
        (again.status, &again.json["scimType"]),
        (409, &json!("uniqueness"))
    );
    app.nobody
        .try_sign_in(EMAIL, PASSWORD)
        .await
        .refused(401, "");

    let (group_id, group) = add(
        &okta,
        "/Groups",
        json!({"displayName": "Staff", "members": []}),
    )
    .await;
    patch(
        &okta,
        &group,
        json!([{"op": "add", "path": "members", "value": [{"value": id, "display": EMAIL}]}]),
    )
    .await;
    assert!(role(&team, EMAIL).await.is_null());
    patch(
        &okta,
        &group,
        json!([{"op": "replace", "value": {"id": group_id, "displayName": "Engineers"}}]),
    )
    .await;
    assert_eq!(role(&team, EMAIL).await, "member");
    Tab::holding(&app, &app.operator)
        .open("/operator/users")
        .await
        .says("Member of team-1");

    patch(
        &okta,
        &user,
        json!([{"op": "replace", "value": {"active": false}}]),
    )
    .await;
    assert!(is_disabled(&app, EMAIL).await);
    assert_eq!(found(&okta, "/Users", &by_name).await, 1);
    okta.put(&user, person).await.ok();
    assert!(!is_disabled(&app, EMAIL).await);
    patch(
        &okta,
        &group,
        json!([{"op": "remove", "path": format!("members[value eq \"{id}\"]")}]),
    )
    .await;
    assert!(role(&team, EMAIL).await.is_null());
}

#[tokio::test]
async fn entra_does_the_same_in_its_own_dialect() {
    let (app, team, entra) = with_directory().await;
    let enterprise = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User";
    let (id, user) = add(&entra, "/Users", json!({"userName": EMAIL, "externalId": "new", "active": "True", enterprise: {"department": "Ops"}})).await;
    let (other, _) = add(&entra, "/Users", json!({"userName": "other@example.com"})).await;
    let (group_id, group) = add(
        &entra,
        "/Groups",
        json!({"displayName": "Leads", "externalId": "8aa1a0c0"}),
    )
    .await;
    patch(&entra, &group, json!([{"op": "Add", "path": "members", "value": [{"$ref": null, "value": id}, {"value": other}]}])).await;
    team.patch("/agents/lead", json!({"owners": [EMAIL]}))
        .await
        .ok();

    let changed = patch(&entra, &user, json!([
        {"op": "Replace", "path": "emails[type eq \"work\"].value", "value": "Renamed@example.com"},
        {"op": "Add", "path": "phoneNumbers[type eq \"mobile\"].value", "value": "555"},
        {"op": "Add", "path": format!("{enterprise}:manager"), "value": other},
        {"op": "replace", "value": {"name.givenName": "New", format!("{enterprise}:employeeNumber"): "7"}},
    ])).await;

    assert_eq!(changed["name"], json!({"givenName": "New"}));
    assert_eq!(role(&team, "renamed@example.com").await, "admin");
    assert_eq!(
        team.get("/agents/lead").await.ok()["owners"],
        json!(["renamed@example.com"])
    );
    for filter in [
        "externalId eq \"new\"",
        "emails[type eq \"work\"].value eq \"renamed@example.com\"",
    ] {
        assert_eq!(found(&entra, "/Users", filter).await, 1, "{filter}");
    }
    assert!(
        entra
            .get(&format!("{group}?excludedAttributes=members"))
            .await
            .ok()
            .get("members")
            .is_none()
    );

    patch(
        &entra,
        &group,
        json!([{"op": "Remove", "path": "members", "value": [{"value": other}]}]),
    )
    .await;
    let has = async |member: &str| {
        found(
            &entra,
            "/Groups",
            &format!("id eq \"{group_id}\" and members[value eq \"{member}\"]"),
        )
        .await
    };
    assert_eq!([has(&id).await, has(&other).await], [1, 0]);
    patch(
        &entra,
        &user,
        json!([{"op": "Replace", "path": "active", "value": "False"}]),
    )
    .await;
    assert!(is_disabled(&app, "renamed@example.com").await);

    assert_eq!(entra.delete(&user).await.status, 204);
    assert_eq!(entra.get(&user).await.status, 404);
    assert!(role(&team, "renamed@example.com").await.is_null());
    assert_eq!(
        add(&entra, "/Users", json!({"userName": "renamed@example.com"}))
            .await
            .0,
        id
    );
    assert!(!is_disabled(&app, "renamed@example.com").await);
}

#[tokio::test]
async fn a_directory_neither_lets_in_whom_an_operator_disabled_nor_gives_roles_to_whoever_claimed_an_address()
 {
    let (app, team, directory) = with_directory().await;
    let squatter = app.operator.new_user(EMAIL).await;
    let (_, user) = add(&directory, "/Users", json!({"userName": EMAIL})).await;
    squatter.get("/me").await.refused(401, "");
    app.nobody
        .try_sign_in(EMAIL, PASSWORD)
        .await
        .refused(401, "");

    app.operator
        .patch(&format!("/users/{EMAIL}"), json!({"disabled": true}))
        .await
        .ok();
    for active in [false, true] {
        directory
            .put(&user, json!({"userName": EMAIL, "active": active}))
            .await
            .ok();
    }
    assert!(is_disabled(&app, EMAIL).await);

    let taken = directory.put(&user, json!({"userName": team.email})).await;
    assert_eq!(
        (taken.status, &taken.json["scimType"]),
        (409, &json!("uniqueness"))
    );
}

#[tokio::test]
async fn a_sign_in_whose_token_has_no_groups_keeps_the_roles_from_the_directory() {
    use delegant_platform::{lifecycle::group_roles::sign_in, people::single_sign_on::Vouched};
    let (app, team, directory) = with_directory().await;
    let (id, _) = add(&directory, "/Users", json!({"userName": EMAIL})).await;
    add(
        &directory,
        "/Groups",
        json!({"displayName": "Engineers", "members": [{"value": id}]}),
    )
    .await;

    let vouched = Vouched {
        issuer: "https://id.invalid".into(),
        subject: "1".into(),
        email: Some(EMAIL.into()),
        email_verified: Some(true),
        groups: Some(Vec::new()),
    };
    sign_in(app.platform(), vouched).await.unwrap();

    assert_eq!(role(&team, EMAIL).await, "member");
}

#[tokio::test]
async fn a_member_who_was_erased_does_not_hold_up_a_groups_changes() {
    let (app, team, directory) = with_directory().await;
    let (erased, _) = add(
        &directory,
        "/Users",
        json!({"userName": "erased@example.com"}),
    )
    .await;
    let (id, _) = add(&directory, "/Users", json!({"userName": EMAIL})).await;
    app.operator
        .post("/users/erased@example.com/erase", json!({}))
        .await
        .ok();

    add(
        &directory,
        "/Groups",
        json!({"displayName": "Engineers", "members": [{"value": erased}, {"value": id}]}),
    )
    .await;

    assert_eq!(role(&team, EMAIL).await, "member");
}

#[tokio::test]
async fn only_the_token_gets_in_and_bad_requests_are_told_why() {
    let (app, _team, directory) = with_directory().await;
    let off = TestApp::start().await;
    for stranger in [
        app.nobody.clone(),
        app.operator.clone(),
        app.nobody.holding("wrong"),
        off.nobody.holding(TOKEN),
    ] {
        assert_eq!(stranger.under("/scim/v2").get("/Users").await.status, 401);
    }
    directory
        .under("/api/v1")
        .get("/users")
        .await
        .refused(401, "");

    let (id, user) = add(&directory, "/Users", json!({"userName": EMAIL})).await;
    let change = async |operation: Value| {
        directory
            .patch(&user, json!({"Operations": [operation]}))
            .await
    };
    let answers = [
        (
            directory.get("/Users?filter=title%20co%20%22a%22").await,
            "invalidFilter",
        ),
        (directory.get("/Users?filter=((").await, "invalidFilter"),
        (directory.get("/Users?count=many").await, "invalidValue"),
        (
            directory
                .post("/Users", json!({"userName": "no address"}))
                .await,
            "invalidValue",
        ),
        (
            directory
                .post("/Users", json!({"userName": "a\u{0}@example.com"}))
                .await,
            "invalidValue",
        ),
        (directory.post("/Users", json!([])).await, "invalidSyntax"),
        (
            directory
                .post(
                    "/Groups",
                    json!({"displayName": "A", "members": [{"value": id.replace('0', "1")}]}),
                )
                .await,
            "invalidValue",
        ),
        (change(json!({"op": "remove"})).await, "noTarget"),
        (
            change(json!({"op": "add", "path": "a[", "value": 1})).await,
            "invalidPath",
        ),
        (
            change(json!({"op": "add", "path": "emails", "value": [7]})).await,
            "invalidValue",
        ),
        (
            change(json!({"op": "add", "path": "userName.value", "value": "x"})).await,
            "invalidValue",
        ),
    ];
    for (answer, scim_type) in answers {
        assert_eq!(
            (answer.status, text(&answer.json["scimType"])),
            (400, scim_type),
            "{}",
            answer.text
        );
    }
    assert_eq!(
        directory
            .get(&format!("/Users?startIndex={}", i64::MAX))
            .await
            .ok()["Resources"],
        json!([])
    );
}

#[tokio::test]
#[ignore = "needs Python"]
async fn scim2_tester_finds_no_fault() {
    let (_app, _team, directory) = with_directory().await;

    let results = python(
        "tests/keeping/scim_tester.py",
        json!({"url": directory.url(""), "token": TOKEN}),
    )
    .await;

    let (passed, others): (Vec<_>, Vec<_>) = results
        .as_array()
        .unwrap()
        .iter()
        .partition(|result| result["status"] == "SUCCESS");
    assert_eq!(others, [&Value::Null; 0]);
    assert!(passed.len() > 50, "{}", passed.len());
}

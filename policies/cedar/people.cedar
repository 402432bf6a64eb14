@id("system")
permit (principal is System, action, resource);

@id("operators")
permit (principal is User, action in [Action::"manageInstallation", Action::"enterPrivateAddress"], resource)
when { principal.operator && !principal.apiKey };

// A key that could make keys or change the password would outlive its own revocation.
@id("own-account")
permit (principal is User, action in [Action::"manageAccount", Action::"ownApiKeys"], resource)
when { !principal.apiKey };

@id("admins")
permit (
  principal is User,
  action in [
    Action::"viewTeam", Action::"inspectTeam", Action::"manageTeam",
    Action::"viewAgent", Action::"configureAgent", Action::"tuneAgent", Action::"readAudit", Action::"answerApproval",
    Action::"readPrivate", Action::"writePrivate", Action::"writeGuide",
    Action::"startRun", Action::"delegateAs",
    Action::"viewRun", Action::"readTranscript", Action::"controlRun"
  ],
  resource
)
when { principal has role && principal.role == "admin" };

@id("auditors")
permit (
  principal is User,
  action in [
    Action::"viewTeam", Action::"inspectTeam", Action::"viewAgent", Action::"readAudit", Action::"readPrivate",
    Action::"viewRun", Action::"readTranscript"
  ],
  resource
)
when { principal has role && principal.role == "auditor" };

@id("members")
permit (
  principal is User,
  action in [Action::"viewTeam", Action::"viewAgent", Action::"startRun", Action::"delegateAs"],
  resource
)
when { principal has role && principal.role == "member" };

// What the agent may reach or spend is `configureAgent`, which stays with admins.
@id("owners")
permit (
  principal is User,
  action in [
    Action::"tuneAgent", Action::"readAudit", Action::"readPrivate", Action::"writePrivate", Action::"writeGuide"
  ],
  resource is Agent
)
when { principal has role && principal.role == "member" && resource has ownedByPrincipal && resource.ownedByPrincipal };

@id("approvers")
permit (principal is User, action == Action::"answerApproval", resource is Approval)
when { principal has role && principal.role == "member" && resource.approvedByPrincipal && !resource.forPrincipal };

@id("own-conversations")
permit (
  principal is User,
  action in [Action::"viewRun", Action::"readTranscript", Action::"controlRun"],
  resource is Conversation
)
when { principal has role && principal.role == "member" && resource.ownedByPrincipal };

@id("shared-conversations")
permit (principal is User, action in [Action::"viewRun", Action::"readTranscript"], resource is Conversation)
when { resource.shared };

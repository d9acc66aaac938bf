export type { Capability, CredentialNeed, PermissionDecision } from '../generated/types.js';
export {
  apiKey,
  basic,
  bearer,
  type Credential,
  type CredentialProvider,
  type CredentialRequest,
  type CredentialResult,
  headers,
  staticTokens,
} from '../guards/credentials.js';
export { PolicyHaltError } from '../guards/errors.js';
export {
  type PermissionChecker,
  PermissionPolicy,
  type PermissionRequest,
  type RoleRules,
  type ToolCallEntry,
} from '../guards/permissions.js';

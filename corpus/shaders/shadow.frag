#version 450
// Filters a shadow map with a 3x3 tent.
uniform sampler2DShadow shadowMap;
uniform sampler2D albedoMap;
uniform vec2 texelSize;
uniform vec3 sun;
uniform vec3 ambient;

in vec2 uv;
in float facing;
in vec4 shadowCoord;
out vec4 colour;

void main() {
    vec3 place = shadowCoord.xyz / shadowCoord.w;
    float lit = 0.0;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            float weight = float((2 - abs(x)) * (2 - abs(y))) / 16.0;
            lit += weight * texture(shadowMap, vec3(place.xy + vec2(x, y) * texelSize, place.z));
        }
    }
    vec4 albedo = texture(albedoMap, uv);
    colour = vec4(albedo.rgb * (ambient + sun * lit * max(facing, 0.0)), albedo.a);
}
